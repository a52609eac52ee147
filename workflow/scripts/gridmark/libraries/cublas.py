"""cuBLAS, through CuPy's thin binding of it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gridmark.adapter import Call, Description, Target, Unsupported
from gridmark.drivers.cuda import native_dtypes
from gridmark.libraries import CUDA, Facts, Look
from gridmark.libraries.cupy import CuPyAdapter
from gridmark.workloads.gemm import Gemm

FACTS = Facts(variables=(*CUDA, "CUPY_"), look=Look("forest", "wye"))


# For each dtype: CUDA's type of A and B, its type of C, cuBLAS's compute type, and the type of alpha and beta.
TYPES = {
    "float32": (0, 0, 68, "float32"),
    "float64": (1, 1, 70, "float64"),
    "float16": (2, 2, 68, "float32"),
    "bfloat16": (14, 14, 68, "float32"),
    "tf32": (0, 0, 77, "float32"),
    "int8": (3, 10, 72, "int32"),
}
DEFAULT_ALGORITHM, NOT_SUPPORTED = -1, 15
# CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, on the default math mode, in which float32 never uses TF32.
MATH_MODE = 16


class CuBlas(CuPyAdapter):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if self.xp.cuda.runtime.is_hip:
            raise Unsupported("runs only on NVIDIA's GPUs")
        from cupy_backends.cuda.libs import cublas

        self.cublas, self.handle = cublas, self.device.cublas_handle
        self.dtypes = [dtype for dtype in native_dtypes(self.card["major"], self.card["minor"]) if dtype in TYPES]
        cublas.setMathMode(self.handle, MATH_MODE)

    def describe(self) -> Description:
        cupy = super().describe()
        return replace(cupy, version=f"{self.cublas.getVersion(self.handle)} through CuPy {cupy.version}")

    def gemm(self, case: Gemm, a: Any, b: Any, c: Any) -> Call:
        # cuBLAS is column-major, so it takes the row-major problem with A and B exchanged.
        case, a, b = case.row_major(a, b)
        inputs, output, compute, scalar = TYPES[case.dtype]
        self.scalars = np.array([case.alpha, case.beta], scalar)  # must outlive this method: every call reads it
        alpha, beta = (self.scalars[index:].ctypes.data for index in range(2))
        in_a, in_b, in_c = (
            [buffer.data.ptr, data_type, leading, *([stride] if case.batch > 1 else [])]
            for buffer, data_type, leading, stride in zip(
                (a, b, c), (inputs, inputs, output), case.leading_dimensions, case.batch_strides, strict=True
            )
        )
        function = self.cublas.gemmStridedBatchedEx if case.batch > 1 else self.cublas.gemmEx
        shape = [int(case.b_t), int(case.a_t), case.n, case.m, case.k]
        ending = [*([case.batch] if case.batch > 1 else []), compute, DEFAULT_ALGORITHM]
        call = partial(function, self.handle, *shape, alpha, *in_b, *in_a, beta, *in_c, *ending)
        try:
            call()
        except self.cublas.CUBLASError as error:
            if error.status != NOT_SUPPORTED:
                raise
            raise Unsupported(f"cuBLAS has no {case.dtype} kernel for these sizes and transposes") from error
        return call
