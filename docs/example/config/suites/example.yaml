# The README's figures, and those of paper.tex.
baseline: openblas
benchmarks:
  - workload: gemm
    libraries: [openblas, mkl, onednn, clblast, opencl]
    shapes: [{m: {from: 64, multiply_by: 2, up_to: 1024}, n: m, k: m}]
  - workload: model
    libraries: [torch, onnxruntime, openvino, ncnn, mnn, litert]
    model: [mobilenet_v2, resnet18]

display:
  libraries:
    opencl: {name: Tiled OpenCL, marker: circle, highlight: true}  # a library of your own needs no `highlight`
    clblast: CLBlast
    openblas: OpenBLAS
    mkl: MKL
    onednn: oneDNN
    torch: PyTorch
    onnxruntime: ONNX Runtime
    openvino: OpenVINO
    mnn: MNN
    litert: LiteRT
  order: [opencl, clblast, openblas, mkl, onednn, torch, onnxruntime, openvino]
  models: {mobilenet_v2: MobileNetV2, resnet18: ResNet-18}

figures:
  - {name: gemm, kind: throughput, filter: {workload: gemm}, x_title: Matrix size (m = n = k), size: one-column}
  - {name: kernel, kind: speedup, filter: {library: opencl}, baseline: clblast, size: [3.3, 1.7]}
  - {name: models, kind: latency, filter: {workload: model}, size: one-column}
tables:
  - {name: large, kind: throughput, filter: {workload: gemm, library: [opencl, openblas, onednn]}}
