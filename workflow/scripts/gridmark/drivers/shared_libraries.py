"""Finding and calling shared libraries."""

import ctypes
import ctypes.util
import os
import re
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from gridmark.adapter import Call, Unavailable
from gridmark.workloads.dtypes import Array
from gridmark.workloads.gemm import Gemm

SCALARS = {"float32": ctypes.c_float, "float64": ctypes.c_double}
BLAS_LETTERS = {"float32": "s", "float64": "d"}
# CBLAS's enumerations, which CLBlast shares.
LAYOUTS = {"row": 101, "column": 102}
TRANSPOSES = {False: 111, True: 112}


def find(name: str, how_to_get: str, in_wheel: str | None = None) -> str:
    """Look for lib`name` in LD_LIBRARY_PATH, then in this environment, then on the system."""
    folders = [*filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")), f"{sys.prefix}/lib"]
    found = [path for folder in folders for path in sorted(Path(folder).glob(f"lib{name}.so*"))]
    if in_wheel:
        found += Path(sysconfig.get_path("platlib")).glob(in_wheel)
    if path := found[0] if found else ctypes.util.find_library(name):
        return str(path)
    raise Unavailable(f"lib{name} is not installed; {how_to_get}")


def load(path: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise Unavailable(f"{error}; build or install the library, or correct its path") from error


def version_in_name(path: str) -> tuple[int, ...]:
    """The version in a library's file name: (1, 5, 2) for a link to libclblast.so.1.5.2. Empty if it has none."""
    found = re.search(r"\.so\.(\d+(\.\d+)*)$", Path(path).resolve().name)
    return tuple(map(int, found[1].split("."))) if found else ()


def text_from(function: "ctypes._NamedFuncPointer", *arguments: object) -> str:
    function.restype = ctypes.c_char_p
    return str(function(*arguments).decode())


def pointer(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def scalars(case: Gemm) -> list[object]:
    """Alpha and beta as C values of the case's dtype."""
    return [SCALARS[case.dtype](value) for value in (case.alpha, case.beta)]


def in_turn(calls: Sequence[Call]) -> Call:
    """Join several calls into one, for example to run a batch on a library that has no batched routine."""

    def call_all() -> None:
        for call in calls:
            call()

    return calls[0] if len(calls) == 1 else call_all
