# All of DeepBench's GEMM shapes. This takes hours on a small CPU; `gridmark plan` gives an estimate.
baseline: openblas
benchmarks:
  - workload: gemm
    libraries: [numpy, openblas, mkl, blis, onednn, clblast, opencl]
    layout: column
    shapes: ../shapes/deepbench_gemm.csv
  # On a CPU, the naive kernel needs many minutes for one call of the largest shapes in the other sets.
  - workload: gemm
    libraries: [opencl-naive]
    layout: column
    shapes: ../shapes/deepbench_gemm.csv
    where: {set: inference_device}
