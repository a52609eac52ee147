# CogX's network, in inference and training.
settings: {batch: [256], dtype: [float32]}
baseline: torch
benchmarks:
  - workload: model
    libraries: [torch, onnxruntime, openvino, ncnn, mnn, litert, opencv, tinygrad]
    model: cifar10-quick
    batch: $batch
    dtype: $dtype
  - {workload: model, libraries: [torch, tinygrad], model: cifar10-quick, batch: $batch, dtype: $dtype, phase: training}
