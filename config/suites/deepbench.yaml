# All five DeepBench workloads. On a small CPU this takes many hours; narrow it with, for example,
# `--config sets=inference_device`, `workload=conv2d` or `library=torch`.
settings: {sets: [training, inference_server, inference_device], dtype: [float32], ranks: [2]}
baseline: torch
benchmarks:
  - workload: gemm
    libraries: [torch, openblas, mkl, onednn, cublas, clblast, opencl]
    dtype: $dtype
    shapes: ../shapes/deepbench_gemm.csv
    where: {set: $sets}
  - workload: conv2d
    libraries: [torch, onednn, onnxruntime, openvino, clblast, opencl]
    dtype: $dtype
    shapes: ../shapes/deepbench_conv.csv
    where: {set: $sets}
  - workload: rnn
    libraries: [torch, onednn, onnxruntime, openvino]
    shapes: ../shapes/deepbench_rnn.csv
    where: {set: $sets}
  - workload: sparse_gemm
    libraries: [torch, numpy, cupy]
    storage: [csr, dense]
    shapes: ../shapes/deepbench_sparse_gemm.csv
    where: {set: $sets}
  - workload: all_reduce
    libraries: [torch]
    ranks: $ranks
    shapes: ../shapes/deepbench_allreduce.csv
    where: {set: $sets}
