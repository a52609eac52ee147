# torch, cublas, cupy and onnxruntime on an NVIDIA card, whose driver must have CUDA 13. It is built when first needed.
# The models' packages have the default environment's versions, since that exports their weights.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - cupy-cuda13x[ctk]==14.3.0
      - numpy==2.4.6
      - onnx==1.24.0
      - onnxruntime-gpu[cuda,cudnn]==1.32.0
      - scipy==1.17.1
      - timm==1.0.27
      - torch==2.13.0
      - torchvision==0.28.0
