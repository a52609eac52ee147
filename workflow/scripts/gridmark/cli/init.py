"""`gridmark init`"""

from pathlib import Path
from typing import Annotated

import typer

from gridmark.base.errors import InputError
from gridmark.home import HOME

SUITE = """\
# yaml-language-server: $schema=../schemas/suite.json
# A suite is a union of small products: lists multiply. `gridmark plan` counts its cases.
baseline: numpy  # speed-ups are over this library
benchmarks:
  - workload: gemm
    libraries: [numpy, opencl]  # `gridmark devices` lists those that are usable
    dtype: [float32]
    shapes:
      - {m: 256, n: 256, k: 256}
      - {m: [16, 512], n: 1024, k: 1024}
  # - workload: model
  #   libraries: [torch, onnxruntime, openvino]
  #   model: [resnet18, ../../mine.onnx]  # a path starts from this file
  #   batch: [1, 8]

# Figures for a paper, besides those that are always drawn.
figures:
  - {kind: speedup, name: paper, filter: {workload: gemm}, size: one-column}
"""
COPIED = ["config/schemas/config.json", "config/schemas/suite.json", "profiles/slurm/config.yaml"]


def init(folder: Annotated[Path, typer.Argument(file_okay=False)] = Path()) -> None:
    """Lay out a study, with a commented configuration and suite."""
    texts = {name: (HOME / name).read_text(encoding="utf-8") for name in ["config/config.yaml", *COPIED]}
    texts["config/config.yaml"] = texts["config/config.yaml"].replace("suite: quick", "suite: study")
    files = {folder / name: text for name, text in (texts | {"config/suites/study.yaml": SUITE}).items()}
    if present := next(filter(Path.exists, files), None):
        raise InputError(f"{present} exists, and nothing has been written; name an empty folder")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    print(*files, "Edit the suite, then run `gridmark run --cores 2` in that folder.", sep="\n")
