# The sweep of gemm_optimization: every combination of m, n and k, each divided by `step` down to `smallest`.
# Change a setting with --config, such as `--config suite=gemm-sweep start_n=2048 step=2`.
settings: {start_m: 2048, start_n: 512, start_k: 2048, step: 4, smallest: 32, alpha: 1, beta: 0, mode: latency}
baseline: opencl-naive
benchmarks:
  - workload: gemm
    libraries: [opencl-naive, opencl, clblast, clblas, miopengemm, cublas, mkl]
    alpha: $alpha
    beta: $beta
    mode: $mode
    shapes:
      - m: {from: $start_m, divide_by: $step, down_to: $smallest}
        n: {from: $start_n, divide_by: $step, down_to: $smallest}
        k: {from: $start_k, divide_by: $step, down_to: $smallest}
