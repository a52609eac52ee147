"""CuPy's own NumPy interface."""

from importlib import import_module
from typing import Any

from gridmark.libraries.arrays import ArrayAdapter
from gridmark.libraries.cuda import CuPyAdapter


class CuPy(CuPyAdapter, ArrayAdapter):
    def csr(self, parts: tuple[Any, ...], shape: tuple[int, int]) -> Any:
        return import_module("cupyx.scipy.sparse").csr_matrix(parts, shape)
