# The GEMMs in one layer of a language model. Weights are stored as in PyTorch, with one row per output.
# m counts tokens: `prefill` is the prompt's length, and `decode` is the number of sequences that each add one token.
settings: {models: [Qwen3-0.6B, Llama-3.1-8B], prefill: 512, decode: [1, 16], dtype: [float32, bfloat16]}
baseline: torch
benchmarks:
  - &weights
    workload: gemm
    libraries: [openblas, mkl, onednn, torch, cublas, opencl]
    dtype: $dtype
    layout: row
    b_t: true
    m: $prefill
    shapes: ../shapes/transformer_weights.csv
    where: {model: $models}
  - {<<: *weights, m: $decode}
  # Attention in Llama 3.1 8B (32 query heads of size 128, 8 key-value heads): the scores, then the weighted sum.
  - workload: gemm
    libraries: [openblas, mkl, onednn, torch, cublas, opencl]
    dtype: $dtype
    layout: row
    shapes:
      - {batch: 32, m: $prefill, n: $prefill, k: 128, b_t: true}
      - {batch: 32, m: $prefill, n: 128, k: $prefill}
      - {batch: 8, m: 4, n: 4096, k: 128, b_t: true}
      - {batch: 8, m: 4, n: 128, k: 4096}
