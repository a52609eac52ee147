# LiteRT's converter, whose pinned packages cannot share the default environment. It is built when first needed.
channels:
  - conda-forge
dependencies:
  - python=3.13  # it pins NumPy 2.2.6, which has no later build
  - pip
  - pip:
      - onnx2tf==2.6.9
