# The 13 shapes of DeepBench's inference_device set. The suite deepbench-gemm reuses these results.
baseline: openblas
benchmarks:
  - workload: gemm
    libraries: [numpy, openblas, mkl, blis, onednn, clblast, opencl, opencl-naive]
    layout: column
    shapes: ../shapes/deepbench_gemm.csv
    where: {set: inference_device}
