"""The textbook GEMM in OpenCL, as a baseline that shows what optimisation gains."""

from math import ceil
from pathlib import Path

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call, Target
from gridmark.libraries import OPENCL, Facts, Look
from gridmark.libraries.opencl_base import Argument, OpenClAdapter
from gridmark.workloads.gemm import Gemm

FACTS = Facts(variables=OPENCL, uses_opencl=True, look=Look("grey", "triangle-left"))


# The work-group size is fixed, because a CPU driver recompiles the kernel for every size that it chooses itself.
GROUP = 64


class NaiveOpenCl(OpenClAdapter):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.source = Path(__file__).with_name("gemm.cl").read_text(encoding="utf-8")

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        case, a, b = case.row_major(a, b)
        (m, n, k), real = case.sizes, np.dtype(case.dtype).type
        a_strides = (1, m) if case.a_t else (k, 1)
        b_strides = (1, k) if case.b_t else (n, 1)
        arguments: list[Argument] = [m, n, k, real(case.alpha), real(case.beta), a, *a_strides, b, *b_strides, c]
        items = (ceil(m * n / GROUP) * GROUP, case.batch)
        return self.kernel_call(self.build(self.source, "gemm", case.dtype), arguments, items, (GROUP, 1))
