# yaml-language-server: $schema=schemas/config.json
# gridmark's config/README.md describes every key. Singular keys select; plural keys define.

suite: quick
device: cpu

# Measure fewer libraries than the suite names.
# library: [openblas, opencl]

# A case is measured until its 95% interval is within `precision`, or it has had `budget` seconds.
# A result that misses the precision is marked as noisy; a larger budget narrows it.
# precision: 3%
# budget: 0.8

# Seconds that a case may go without progress. It must exceed the longest single call.
# timeout: 120

# devices:
#   one-core: {hardware: cpu, threads: 1}
#   a100: {partition: gpu, gpus: 1, constraint: a100, threads: 8}   # with --profile profiles/slurm

# libraries:
#   my-blas: {adapter: cblas, path: build/libmyblas.so}
#   my-kernel: {adapter: kernels/mine.py}
#   numpy-next: {adapter: numpy, environment: next}   # envs/next.yaml, or the folder of a venv
