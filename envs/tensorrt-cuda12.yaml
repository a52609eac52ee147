# TensorRT on CUDA 12. It is apart from cuda12.yaml, so that only a run that measures it downloads it.
download_gb: 6
gpu:
  runtime: cuda
  driver: 12
  adapters: {tensorrt: 7.5}
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - cupy-cuda12x[ctk]==14.3.0
      - numpy==2.6.0
      - scipy==1.18.1
      - tensorrt-cu12==11.4.0.106
