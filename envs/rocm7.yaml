# For AMD's cards. CuPy uses the ROCm 7 that is installed on the machine. It is built when first needed.
download_gb: 0.2
gpu:
  runtime: hip
  driver: 7
  adapters: {cupy: 0}
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - cupy-rocm-7-0==14.2.0
      - numpy==2.5.5  # this CuPy declares numpy<2.6 and scipy<1.18
      - scipy==1.17.1
