# A device's peak compute rate and bandwidth. The results become the ceilings in every suite's summary and figures.
benchmarks:
  - workload: fma
    libraries: [opencl]
    dtype: [float32, float64]
    shapes: [{size: 786432}]
  - workload: gemm
    libraries: [openblas, mkl, onednn, torch, cublas, opencl]
    dtype: [float32, float64, float16, bfloat16, tf32, int8]
    shapes: [{m: 2304, n: 2304, k: 2304}]
  # 512 MiB each way is larger than any cache.
  - workload: copy
    libraries: [numpy, torch, opencl]
    shapes: [{size: 134217728}]
  - workload: transfer
    libraries: [torch, opencl]
    shapes: [{size: 33554432, direction: [upload, download]}]
  - workload: launch
    libraries: [torch, opencl]
    shapes: [{size: 1}]

  # A GPU needs more work to saturate it.
  - workload: fma
    only_on: gpu
    libraries: [opencl]
    dtype: [float32, float64]
    shapes: [{size: 67108864}]
  - workload: gemm
    only_on: gpu
    libraries: [torch, cublas, opencl]
    dtype: [float32, float64, float16, bfloat16, tf32, int8]
    shapes: [{m: 8192, n: 8192, k: 8192, a_t: true}]
  # AI Matrix's search for the peak: 30 shapes in three dtypes.
  - workload: gemm
    only_on: gpu
    libraries: [torch, cublas]
    dtype: [float32, float16, int8]
    k: [1024, 5120, 9216, 13312, 17408]
    shapes:
      - {m: 1024, n: 1024}
      - {m: 5120, n: 5120}
      - {m: 9216, n: 9216}
      - {m: 13312, n: 13312}
      - {m: 17408, n: 17408}
      - {m: 21504, n: 21504}
