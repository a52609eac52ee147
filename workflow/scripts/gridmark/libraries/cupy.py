"""CuPy's own NumPy interface."""

from importlib import import_module
from typing import Any

from gridmark.drivers.cuda import CuPyAdapter
from gridmark.libraries.arrays import ArrayAdapter


class CuPy(CuPyAdapter, ArrayAdapter):
    def csr(self, parts: tuple[Any, ...], shape: tuple[int, int]) -> Any:
        return import_module("cupyx.scipy.sparse").csr_matrix(parts, shape)
