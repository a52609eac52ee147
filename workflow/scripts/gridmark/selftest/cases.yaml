# The selftest's cases, written as a suite. A benchmark without `libraries` is tried on all.
benchmarks:
  - workload: gemm
    dtype: &products [float32, float64, float16, bfloat16, tf32, int8, float8]
    shapes: [{m: 128, n: 96, k: 160, a_t: true}]
  - workload: gemm
    shapes:
      - {m: 65, n: 33, k: 130, b_t: true, layout: row, batch: 3}
      - {m: 128, n: 96, k: 160, a_t: true, alpha: 0.5, beta: 2}
      - {m: 128, n: 96, k: 160, a_t: true, mode: throughput}
      - {m: 128, n: 96, k: 160, a_t: true, cache: cold}
  - {workload: fully_connected, batch: 32, features: 160, outputs: 96}
  - {workload: sparse_gemm, m: 50, n: [1, 9], k: 70}
  - {workload: matmul_sum, size: 35}
  - {workload: sine_model, size: 35}

  - &line {workload: conv1d, n: 2, c: 8, k: 16, w: 19, filter_w: 3, pad_w: 1}
  - &plane {<<: *line, workload: conv2d, h: 12, filter_h: 3}
  - &space {<<: *plane, workload: conv3d, d: 4, filter_d: 3}
  - {<<: *plane, phase: [backward_data, backward_weights]}
  - {<<: *plane, dtype: [float16, tf32], layout: nhwc}
  - {<<: *line, workload: deconv1d}
  - {<<: *plane, workload: deconv2d}
  - {<<: *space, workload: deconv3d}
  - &images {workload: batch_norm, n: 2, c: 8, h: 12, w: 19}
  - {<<: *images, workload: lrn}
  - {<<: *images, workload: max_pool, filter_h: 3, filter_w: 2}
  - {<<: *images, workload: average_pool, filter_h: 3, filter_w: 2}
  - {workload: attention, dtype: [float32, bfloat16], heads: 4, kv_heads: 2, queries: 48, keys: 48, head_size: 32, causal: true}
  - {workload: rope, heads: 3, tokens: 17, head_size: 16}
  - {workload: rnn, cell: [lstm, gru, vanilla], phase: [forward, backward], batch: 5, timesteps: 6, features: 7, hidden: 18}

  - &matrix {workload: relu, rows: 36, columns: 67}
  - {<<: *matrix, workload: add_n}
  - {<<: *matrix, workload: argmin}
  - {<<: *matrix, workload: bias_add}
  - {<<: *matrix, workload: bias_add_grad}
  - {<<: *matrix, workload: cube}
  - {<<: *matrix, workload: dropout}
  - {<<: *matrix, workload: gelu}
  - {<<: *matrix, workload: index}
  - {<<: *matrix, workload: layer_norm}
  - {<<: *matrix, workload: minimum}
  - {<<: *matrix, workload: rms_norm}
  - {<<: *matrix, workload: row_sum}
  - {<<: *matrix, workload: sigmoid}
  - {<<: *matrix, workload: sigmoid_product}
  - {<<: *matrix, workload: softmax}
  - {<<: *matrix, workload: split}
  - {<<: *matrix, workload: sum}
  - {<<: *matrix, workload: swiglu}
  - {<<: *matrix, workload: tanh}

  - {workload: routine, routine: [harris, low_pass, solve], size: 32}
  - &fit {workload: ridge, samples: 1000, features: 2}
  - {<<: *fit, workload: qda}
  - {<<: *fit, workload: svm}
  - {<<: *fit, workload: ica}
  - {workload: denoise, seconds: 1}
  - {workload: all_reduce, size: 1000}
  - {workload: launch}
  - {workload: model, model: cifar10-quick, batch: 2}
  - {workload: model, libraries: [torch], model: cifar10-quick, batch: 2, phase: training}

  # The ceilings, at a fraction of the sizes in the suite `peak`.
  - {workload: copy, libraries: [numpy, torch, cupy, opencl], size: 33554432}
  - {workload: transfer, size: 8388608, direction: [upload, download]}
  - {workload: fma, only_on: cpu, size: 786432}
  - {workload: fma, only_on: gpu, size: 8388608}
  - workload: gemm
    only_on: cpu
    libraries: [openblas, mkl, onednn, torch]
    dtype: *products
    shapes: [{m: 1152, n: 1152, k: 1152}]
  - workload: gemm
    only_on: gpu
    libraries: [torch, cublas, opencl]
    dtype: *products
    shapes: [{m: 4096, n: 4096, k: 4096, a_t: true}]
