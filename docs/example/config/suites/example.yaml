# The README's figures.
baseline: openblas
benchmarks:
  - workload: gemm
    libraries: [openblas, mkl, onednn, clblast, opencl]
    shapes: [{m: 64, n: 64, k: 64}, {m: 128, n: 128, k: 128}, {m: 256, n: 256, k: 256}, {m: 512, n: 512, k: 512}, {m: 1024, n: 1024, k: 1024}]
  - workload: model
    libraries: [torch, onnxruntime, openvino, ncnn, mnn, litert]
    model: [mobilenet_v2, resnet18]
figures:
  - {name: gemm, kind: throughput, filter: {workload: gemm}, title: GEMM in float32, size: [3.3, 2.8]}
  - {name: models, kind: latency, filter: {workload: model}, title: Inference in float32, size: [3.3, 2.8]}
