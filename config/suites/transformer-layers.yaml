# The layers of BERT-base, ViT-B/16 and a language model the size of Llama 3.2 1B.
settings: {dtype: [float32, bfloat16], tokens: [512]}
baseline: torch
benchmarks:
  - workload: attention
    libraries: [torch, onnxruntime, openvino, numpy, cupy]
    dtype: $dtype
    head_size: 64
    shapes:
      - {batch: [1, 8], heads: 12, queries: 128, keys: 128}
      - {batch: [1, 8], heads: 12, queries: 197, keys: 197}
      - {heads: 32, queries: 512, keys: 512, causal: true}
      - {heads: 32, queries: 2048, keys: 2048, causal: true}
      - {heads: 32, queries: 1, keys: [512, 8192]}
      - {heads: 32, kv_heads: 8, queries: 512, keys: 512, causal: true}
      - {heads: 32, kv_heads: 8, queries: 1, keys: [512, 8192]}
  - workload: layer_norm
    libraries: &with-arrays [torch, onednn, onnxruntime, openvino, numpy, cupy]
    dtype: $dtype
    shapes: [{rows: $tokens, columns: [768, 2048]}, {rows: 1, columns: 2048}]
  - {workload: rms_norm, libraries: *with-arrays, dtype: $dtype, columns: 2048, shapes: [{rows: $tokens}, {rows: 1}]}
  - {workload: swiglu, libraries: *with-arrays, dtype: $dtype, columns: 8192, shapes: [{rows: $tokens}, {rows: 1}]}
  - workload: rope
    libraries: [torch, onnxruntime, openvino, numpy, cupy]
    dtype: $dtype
    shapes: [{heads: [32, 8], tokens: $tokens, head_size: 64}]   # the queries, and the keys
  - workload: gelu
    libraries: &all [torch, onednn, onnxruntime, openvino, opencl]
    dtype: $dtype
    shapes: [{rows: $tokens, columns: [3072, 8192]}]
  - {workload: softmax, libraries: *all, dtype: $dtype, shapes: [{rows: [1, 16], columns: 128256}]}
  - workload: fully_connected
    libraries: *all
    dtype: $dtype
    shapes:
      - {batch: $tokens, features: 768, outputs: [2304, 3072]}
      - {batch: $tokens, features: 3072, outputs: 768}
      - {batch: [1, 16], features: 2048, outputs: 16384}
      - {batch: [1, 16], features: 8192, outputs: 2048}
