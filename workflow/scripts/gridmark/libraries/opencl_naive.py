"""The textbook OpenCL kernels: the floor that shows what optimisation gains."""

import pyopencl as cl

from gridmark.adapter import Call, Target
from gridmark.libraries.opencl_base import OpenClAdapter, gemm_arguments, read_kernel
from gridmark.workloads.gemm import Gemm

# A fixed work-group, because a CPU driver compiles the kernel again for each size that it is left to choose.
GROUP = 64


class NaiveOpenCl(OpenClAdapter):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.source = read_kernel("opencl_naive.cl")

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        case, a, b = case.row_major(a, b)
        elements = (-(-case.m * case.n // GROUP) * GROUP, case.batch)
        kernel = self.build(self.source, "gemm", case.dtype)
        return self.launch(kernel, gemm_arguments(case, a, b, c), elements, (GROUP, 1))
