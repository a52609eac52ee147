"""Reading the JSON files that CLBlast's tuners write."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from gridmark.adapter import Tuning
from gridmark.base.errors import InputError
from gridmark.config.documents import first_problem, shown
from gridmark.config.text_files import read_file
from gridmark.drivers.shared_libraries import version_in_name

# The kernels of a GEMM, by the tuner's `kernel_family` without its trailing number.
KERNELS = {
    "xgemm": "Xgemm",
    "xgemm_direct": "XgemmDirect",
    "gemm_routine": "GemmRoutine",
    "copy": "Copy",
    "pad": "Pad",
    "transpose": "Transpose",
    "padtranspose": "Padtranspose",
}
LARGEST_MIB = 64
DTYPES = {"32": "float32", "64": "float64"}
# Before this version, the tuner can choose GEMMK=1 with tiles that are not square, which gives wrong products.
OBLONG_TILES_WORK = (1, 6, 3)


class TunerOutput(BaseModel):
    kernel_family: str
    precision: Literal["16", "32", "64", "3232", "6464"]
    device: str
    best_time: float = Field(ge=0)
    best_parameters: str = Field(pattern=r"^(\w+=\d{1,9} ?)+$")
    arg_m: int = Field(1, gt=0)
    arg_n: int = Field(1, gt=0)
    arg_k: int = Field(1, gt=0)


def read_tuning_option(path: Path, options: Mapping[str, object]) -> Tuning:
    """Read a tuner's file, or a folder of them. For output kernel, take the variant with the least time per FLOP."""
    if not path.exists():
        raise ValueError(f"expected a file or a folder of CLBlast's tuners; there is no {shown(path)}")
    version = version_in_name(str(options.get("path", "")))
    outputs = [_read(file) for file in (sorted(path.glob("clblast_*.json")) if path.is_dir() else [path])]
    if len(devices := sorted({output.device for output in outputs})) > 1:
        raise InputError(f"{shown(path)} holds results of several devices ({', '.join(devices)}); keep those of one")
    tuning: Tuning = {}
    for output in sorted(outputs, key=lambda output: output.best_time / (output.arg_m * output.arg_n * output.arg_k)):
        if (kernel := KERNELS.get(re.sub(r"_\d+$", "", output.kernel_family))) and output.precision in DTYPES:
            pairs = (pair.split("=") for pair in output.best_parameters.split())
            parameters = {name: int(value) for name, value in pairs if name != "PRECISION"}
            is_oblong = parameters.get("GEMMK") == 1 and parameters.get("MWG") != parameters.get("NWG")
            if version >= OBLONG_TILES_WORK or not is_oblong:
                tuning.setdefault(f"{kernel} {DTYPES[output.precision]}", parameters)
    if not tuning:
        raise InputError(f"{shown(path)} holds no usable GEMM result, such as clblast_xgemm_1_32.json")
    return dict(sorted(tuning.items()))


def _read(path: Path) -> TunerOutput:
    try:
        return TunerOutput.model_validate_json(read_file(path, LARGEST_MIB))
    except ValidationError as error:
        route, problem = first_problem(error)
        cause = ": ".join([*map(str, route), problem])[:160]
        raise InputError(f"{shown(path)}: this is not the output of a CLBlast tuner ({cause})") from error
