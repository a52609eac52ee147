# For NVIDIA's cards from Turing on, with driver 580 or later. It is built when first needed.
download_gb: 2.0
gpu:
  runtime: cuda
  driver: 13
  # For each adapter, the lowest compute capability that its packages have code for.
  adapters: {cublas: 7.5, cupy: 7.5, onnxruntime: 7.5}
  in_default: {torch: 7.5}
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - cupy-cuda13x[ctk]==14.3.0
      - numpy==2.6.0
      - onnx==1.24.0
      - onnxruntime-gpu[cuda,cudnn]==1.32.0
      - scipy==1.18.1
