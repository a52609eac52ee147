# The program `caffe`. Caffe 1.0 has no build for a current Python.
channels:
  - conda-forge
dependencies:
  - python=3.6
  - caffe=1.0
