# A first look at a machine. It should take a minute on two cores.
baseline: openblas
benchmarks:
  - workload: gemm
    libraries: [numpy, openblas, mkl, blis, onednn, clblast, opencl, opencl-naive]
    shapes:
      - {m: 64, n: 64, k: 64}
      - {m: 256, n: 256, k: 256}
  # The naive kernel would take longer on these than everything else together.
  - workload: gemm
    libraries: [numpy, openblas, mkl, blis, onednn, clblast, opencl]
    shapes:
      - {m: 1024, n: 1024, k: 1024}
      - {m: 1760, n: 16, k: 1760}
      - {m: 500, n: 300, k: 700, a_t: true, layout: row}
  - workload: gemm
    libraries: [numpy, openblas, mkl, blis, opencl]
    dtype: float64
    shapes:
      - {m: 64, n: 64, k: 64}
      - {m: 512, n: 512, k: 512}
  - workload: gemm
    only_on: gpu
    libraries: [cublas, torch, clblast, opencl]
    shapes: [{m: 512, n: 512, k: 512}, {m: 2048, n: 2048, k: 2048}, {m: 4096, n: [16, 4096], k: 4096}]
  - workload: conv2d
    libraries: [onednn, opencl]
    shapes: [{c: 64, h: 56, w: 56, k: 64, filter_h: 3, filter_w: 3, pad_h: 1, pad_w: 1}]
  - workload: softmax
    libraries: [numpy, onednn, opencl]
    shapes: [{rows: 1024, columns: 1024}]
  - {workload: model, libraries: [torch, onnxruntime, openvino, ncnn, mnn, opencv], model: cifar10-quick, batch: 16}
