channels:
  - conda-forge
dependencies:
  - python=3.6
  - caffe=1.0
