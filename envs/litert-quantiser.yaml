# LiteRT's quantiser, which pins another LiteRT than its converter does. It is built when first needed.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - ai-edge-quantizer==0.10.0
