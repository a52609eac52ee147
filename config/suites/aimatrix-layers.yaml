# AI Matrix's layers: forward, in NHWC, with no padding.
baseline: torch
benchmarks:
  - workload: conv2d
    libraries: &all [torch, onednn, onnxruntime, openvino, opencl]
    layout: nhwc
    shapes: ../shapes/aimatrix_conv.csv
  - {workload: fully_connected, libraries: *all, shapes: ../shapes/aimatrix_fc.csv}
  - {workload: max_pool, libraries: *all, layout: nhwc, shapes: ../shapes/aimatrix_pool.csv}
  - {workload: average_pool, libraries: *all, layout: nhwc, shapes: ../shapes/aimatrix_pool.csv}
  - {workload: relu, libraries: *all, shapes: ../shapes/aimatrix_activation.csv}
  - {workload: sigmoid, libraries: *all, shapes: ../shapes/aimatrix_activation.csv}
  - {workload: tanh, libraries: *all, shapes: ../shapes/aimatrix_activation.csv}
  - {workload: softmax, libraries: *all, shapes: ../shapes/aimatrix_activation.csv}
  - workload: batch_norm
    libraries: &frameworks [torch, onednn, onnxruntime, openvino]
    layout: nhwc
    shapes: ../shapes/aimatrix_norm.csv
  - {workload: lrn, libraries: *frameworks, layout: nhwc, radius: $radius, shapes: ../shapes/aimatrix_norm.csv}
  - {workload: rnn, libraries: *frameworks, shapes: ../shapes/aimatrix_rnn.csv}
# AI Matrix lists LRN radii from 1 to 7, but never runs LRN.
settings: {radius: [2]}
