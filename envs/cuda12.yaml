# For NVIDIA's drivers 525 to 575, and for cards before Turing with any later driver. It is built when first needed.
# PyTorch and ONNX Runtime are the last releases whose wheels are for CUDA 12. PyTorch pins cuDNN 9.10, the last for Volta.
download_gb: 4.7
gpu:
  runtime: cuda
  driver: 12
  adapters: {cublas: 5.0, cupy: 5.0, onnxruntime: 6.0, torch: 7.0}
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - cupy-cuda12x[ctk]==14.3.0
      - numpy==2.6.0
      - onnx==1.24.0
      - onnxruntime-gpu[cuda,cudnn]==1.26.0
      - scipy==1.18.1
      - timm==1.1.0
      - torch==2.10.0
      - torchvision==0.25.0
