"""NumPy, on whichever BLAS it was built with, and SciPy for sparse matrices."""

import ctypes
import sys
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from gridmark.adapter import Description
from gridmark.drivers.blas import describe_blas
from gridmark.libraries.arrays import ArrayAdapter


class NumPy(ArrayAdapter):
    xp = np

    def describe(self) -> Description:
        # Looking up a symbol in NumPy's core also searches the libraries that it links to.
        core = next(
            module
            for name, module in sys.modules.items()
            if name.endswith("core._multiarray_umath") and str(module.__file__).endswith(".so")
        )
        blas = describe_blas(ctypes.CDLL(core.__file__))
        return replace(blas, version=f"{np.__version__} on {blas.version or 'an unknown BLAS'}{_scipy()}")

    def csr(self, parts: tuple[Any, ...], shape: tuple[int, int]) -> Any:
        return import_module("scipy.sparse").csr_array(parts, shape)


def _scipy() -> str:
    """Its version, found without the tenth of a second that importing it would add to every round."""
    spec = find_spec("scipy")
    records = Path(spec.origin).parents[1].glob("scipy-*.dist-info") if spec and spec.origin else []
    return "".join(f", SciPy {each.stem.partition('-')[2]}" for each in records)
