"""The textbook OpenCL kernels: the floor that shows what optimisation gains."""

from pathlib import Path

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call, Target
from gridmark.libraries.kernels.product import Product, share
from gridmark.libraries.opencl_base import Argument, OpenClAdapter
from gridmark.workloads.gemm import Gemm

# A fixed work-group, because a CPU driver compiles the kernel again for each size that it is left to choose.
GROUP = 64


class NaiveOpenCl(OpenClAdapter):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.source = Path(__file__).with_suffix(".cl").read_text(encoding="utf-8")

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        p, real = Product.of(case), np.dtype(case.dtype).type
        a, b = (b, a) if p.swapped else (a, b)
        arguments: list[Argument] = [p.m, p.n, p.k, real(case.alpha), real(case.beta)]
        arguments += [a, p.a_m, p.a_k, b, p.b_k, p.b_n, c]
        elements = (share(p.m * p.n, 1, GROUP), p.batch)
        return self.kernel_call(self.build(self.source, "gemm", case.dtype), arguments, elements, (GROUP, 1))
