# ./run builds this. It reads the file line by line, so keep one package to a line.
# A package marked "optional" is left out where the platform has no build of it; one marked "alone" also
# comes without its dependencies.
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
  - torchvision=0.28.0  # optional
  - timm=1.0.27  # optional
  - pip:
      - ai-edge-litert==2.5.1  # optional
      - altair==6.4.0
      - jinja2==3.1.6
      - mlpack==4.8.0  # optional
      - mnn==3.6.1  # optional
      - ncnn==1.0.20261020  # optional
      - numpy==2.4.6
      - onnx==1.24.0  # optional
      - onnxruntime==1.32.0  # optional
      - opencv-python-headless==5.1.0.95  # optional
      - openpyxl==3.1.5
      - openvino==2026.5.1  # optional
      - pandas==3.1.2
      - pikepdf==10.21.0
      - platformdirs==4.16.0
      - pnnx==20261020  # alone
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyopencl==2026.1.5
      - pyrnnoise==0.4.5  # alone
      - pytest==9.2.0
      - pyyaml==6.0.3
      - rich==15.0.0
      - scikit-learn==1.10.0  # optional
      - scipy==1.17.1
      - snakemake==9.27.2
      - threadpoolctl==3.8.0
      - tinygrad==0.14.0  # optional
      - typer==0.35.0
      - vl-convert-python==1.9.0.post1
