# Built-in external programs. Your configuration is merged into these definitions; see docs/programs.md.
libraries:
  caffe:
    adapter: command
    environment: caffe
    arguments: [python, "{programs}/caffe_time.py", "{model}", "{iterations}"]
    placeholders: {iterations: 2}
    pattern: 'Average Forward-Backward: ([\d.e+]+) ms'
    unit: ms
  plaidml:
    adapter: command
    environment: plaidml
    arguments: [python, "{programs}/plaidml_time.py", "{model}"]
    variables: {KERAS_BACKEND: plaidml.keras.backend, PLAIDML_EXPERIMENTAL: 1, PLAIDML_DEVICE_IDS: llvm_cpu.0}
    pattern: '^([\d.]+) images per second'
    unit: images/s
    better: higher
    version: [python, -c, "import plaidml; print(plaidml.__version__)"]
  r:
    adapter: command
    environment: r
    arguments: [Rscript, --vanilla, "{programs}/mixed.R"]
    pattern: '^geometric mean ([\d.e-]+)'
    unit: s
    version: [Rscript, --version]

  # You must build these four yourself. Set each one's `path`, unless it is on your PATH.
  tnn:
    adapter: command
    arguments: [TNNTest, -dt, "{backend}", -th, "{threads}", -wc, 10, -ic, 60, -mp, "{folder}/{model}.tnnproto"]
    placeholders: {backend: X86}
    pattern: 'avg = +([\d.]+) +ms'
    unit: ms
  lc0:
    adapter: command
    arguments: [lc0, benchmark, "--weights={network}", "--backend={backend}", "--threads={threads}", "--num-positions={positions}", "--movetime={milliseconds}"]
    placeholders: {backend: blas, positions: 10, milliseconds: 1000}
    pattern: 'Nodes/second +: (\d+)'
    unit: nodes/s
    better: higher
    version: [lc0, --help]
  benchdnn:
    adapter: command
    arguments: [benchdnn, "--{driver}", --mode=P, "--max-ms-per-prb={milliseconds}", "--batch={folder}/{driver}/{problems}"]
    placeholders: {milliseconds: 200}
    failure: ' (skipped|unimplemented):[1-9]'  # the result is a sum, so a skipped problem would shrink it
    pattern: 'total perf: .*avg\(ms\):([\d.e+-]+)'
    unit: ms
  deepspeech:
    adapter: command
    arguments: [deepspeech, --model, "{model}", --audio, "{audio}", -t]
    failure: 'Error running session'  # after this error it still prints a time and exits with 0
    pattern: 'cpu_time_overall=([\d.]+)'
    unit: s
    version: [deepspeech, --version]
