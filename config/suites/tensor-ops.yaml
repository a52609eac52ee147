# TensorStream's cases, at their original sizes and at sizes that saturate a device.
settings: {large: 4096, large_square: 2048}
baseline: numpy
benchmarks:
  - &of_l
    workload: argmin
    libraries: &all [python, numpy, torch, cupy, onednn, onnxruntime, openvino, opencl]
    shapes: [{rows: 256, columns: 256}, &large {rows: $large, columns: $large}]
  - {<<: *of_l, workload: bias_add_grad}
  - {<<: *of_l, workload: bias_add}
  - {<<: *of_l, workload: index}
  - {<<: *of_l, workload: minimum}
  - {<<: *of_l, workload: sum}
  - {<<: *of_l, workload: row_sum}
  - {<<: *of_l, workload: dropout}
  - &of_a {workload: split, libraries: *all, shapes: [{rows: 32, columns: 32}, *large]}
  - {<<: *of_a, workload: add_n}
  - {<<: *of_a, workload: softmax}
  - {<<: *of_a, workload: sigmoid_product}
  - {<<: *of_a, workload: cube}
  - {workload: cube, libraries: *all, dtype: int32, shapes: [{rows: 12, columns: 12}, *large]}
  - {workload: matmul_sum, libraries: *all, shapes: [{size: 32}, {size: $large_square}]}
  - {workload: sine_model, libraries: *all, shapes: [{size: 32}, {size: $large_square}]}
  - workload: gemm
    libraries: *all
    layout: row
    shapes: [{m: 32, n: 32, k: 32}, {m: $large_square, n: $large_square, k: $large_square}]
  # SAME padding of a 2×2 filter is one row and column at the end. The two gradients are timed separately.
  - workload: conv2d
    libraries: [python, torch, onednn, onnxruntime, openvino, opencl]
    phase: [forward, backward_data, backward_weights]
    layout: nhwc
    filter_h: 2
    filter_w: 2
    extra_h: 1
    extra_w: 1
    shapes: [{n: 10, c: 3, h: 8, w: 8, k: 3}, {n: 10, c: 96, h: 64, w: 64, k: 96}]
