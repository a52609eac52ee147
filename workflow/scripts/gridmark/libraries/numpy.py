"""NumPy, on whichever BLAS it was built with."""

import ctypes
import sys
from dataclasses import replace
from functools import partial

import numpy as np

from gridmark.adapter import Adapter, Call, Description, Unsupported
from gridmark.libraries.blas_symbols import describe_blas
from gridmark.workloads.dtypes import Array
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.peaks import Copy


class NumPy(Adapter):
    def describe(self) -> Description:
        # Looking up a symbol in NumPy's core also searches the libraries that it links to.
        core = next(
            module
            for name, module in sys.modules.items()
            if name.endswith("core._multiarray_umath") and str(module.__file__).endswith(".so")
        )
        blas = describe_blas(ctypes.CDLL(core.__file__))
        return replace(blas, version=f"{np.__version__} on {blas.version or 'an unknown BLAS'}")

    def gemm(self, case: Gemm, a: Array, b: Array, c: Array) -> Call:
        if case.is_scaled:
            raise Unsupported("NumPy's product has no alpha or beta")
        case, a, b = case.row_major(a, b)
        return partial(np.matmul, *case.matrices(a, b, c))

    def copy(self, case: Copy, source: Array, out: Array) -> Call:
        return partial(np.copyto, out, source)
