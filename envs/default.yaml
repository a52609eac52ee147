# ./run builds this. It reads the file line by line, so keep one package to a line.
# A package marked "optional" is left out where the platform has no build of it.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - libopenblas=0.3.34  # optional
  - pocl-cpu=7.1  # optional
  - mkl=2026.1.0  # optional
  - blis=2.0  # optional
  - onednn=3.13.4  # optional
  - clblast=1.5.2  # optional
  - pytorch-cpu=2.13.0  # optional
  - pip:
      - altair==6.4.0
      - jinja2==3.1.6
      - numpy==2.4.6
      - onnx==1.24.0  # optional
      - onnxruntime==1.32.0  # optional
      - openvino==2026.5.1  # optional
      - pandas==3.1.2
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyopencl==2026.1.5
      - pytest==9.2.0
      - pyyaml==6.0.3
      - rich==15.0.0
      - scipy==1.17.1
      - snakemake==9.27.2
      - threadpoolctl==3.8.0
      - typer==0.35.0
      - vl-convert-python==1.9.0.post1
