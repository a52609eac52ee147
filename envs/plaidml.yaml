# The program `plaidml`. Its pinned packages need an old Python.
channels:
  - conda-forge
dependencies:
  - python=3.7
  - pip:
      - h5py==2.10.0
      - plaidml-keras==0.7.0
