# cublas, cupy and onnxruntime on an NVIDIA card, whose driver must have CUDA 13. It is built when first needed.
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
