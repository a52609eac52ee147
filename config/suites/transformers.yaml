# BERT-base, ViT-B/16, and GPT-2 in prefill (the prompt) and decode (the next token).
settings: {batch: [1, 8], dtype: [float32], sequence: [128]}
baseline: torch
benchmarks:
  - workload: model
    libraries: &all [torch, onnxruntime, openvino, mnn]
    model: [bert-base, gpt2-prefill, gpt2-decode]
    dimensions: {sequence: $sequence}
    batch: $batch
    dtype: $dtype
  - {workload: model, libraries: *all, model: vit_b_16, batch: $batch, dtype: $dtype}
