"""AMD's clBLAS, from the user's own build."""

from ctypes import byref, c_size_t, c_uint, c_void_p
from dataclasses import replace

import pyopencl as cl

from gridmark.adapter import Call, Description, Target
from gridmark.drivers import shared_libraries
from gridmark.libraries import OPENCL, Facts, Look
from gridmark.libraries.opencl_base import OpenClAdapter, checked, placed
from gridmark.workloads.gemm import Gemm

FACTS = Facts(
    variables=(*OPENCL, "AMD_CLBLAS_", "CLBLAS_"),
    options={"path": ()},
    uses_opencl=True,
    look=Look("indigo", "hourglass"),
)


LAYOUTS = {"row": 0, "column": 1}


class ClBlas(OpenClAdapter):
    def __init__(self, target: Target, path: str | None = None) -> None:
        how_to_get = "build clBLAS, and define `libraries: {clblas: {path: build/libclBLAS.so}}`"
        self.library = shared_libraries.load(path or shared_libraries.find("clBLAS", how_to_get))
        super().__init__(target)
        checked(self.library.clblasSetup)()

    def describe(self) -> Description:
        parts = [c_uint() for _ in range(3)]
        self.library.clblasGetVersion(*map(byref, parts))
        return replace(super().describe(), version=".".join(str(part.value) for part in parts))

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        function = self.library[f"clblas{shared_libraries.BLAS_LETTERS[case.dtype].upper()}gemm"]
        shape = [LAYOUTS[case.layout], int(case.a_t), int(case.b_t), *map(c_size_t, case.sizes)]
        alpha, beta = shared_libraries.scalars(case)
        one_queue_and_no_events = [1, byref(c_void_p(self.queue.int_ptr)), 0, None, None]
        return shared_libraries.in_turn(
            [
                checked(function, *shape, alpha, *in_a, *in_b, beta, *in_c, *one_queue_and_no_events)
                for in_a, in_b, in_c in (placed(case, (a, b, c), index) for index in range(case.batch))
            ]
        )
