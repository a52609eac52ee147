"""gridmark's own OpenCL kernels for each workload. All but GEMM and the peaks are for float32 alone."""

from functools import partial

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call, Unsupported
from gridmark.libraries.kernels.product import pieces
from gridmark.libraries.opencl_base import Argument
from gridmark.libraries.opencl_windows import OwnWindows
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.peaks import Fma, Peak, Transfer
from gridmark.workloads.products import FullyConnected


class OpenCl(OwnWindows):
    def begin(self, case: Case) -> None:
        super().begin(case)
        if case.dtype not in ("float32", "int32") and not isinstance(case, Gemm | FullyConnected | Peak):
            raise Unsupported(f"our kernel for {case.workload} is for float32")

    def fully_connected(self, case: FullyConnected, x: cl.Buffer, weights: cl.Buffer, y: cl.Buffer) -> Call:
        return self.gemm(case.gemm, x, weights, y)

    def fma(self, case: Fma, source: cl.Buffer, out: cl.Buffer) -> Call:
        real, is_cpu = np.dtype(case.dtype).type, self.form == "cpu"
        vectors, group = (12, 1) if is_cpu else (4, min(256, self.hardware.group_items))
        kernel = self._kernel(["fma.cl"], "multiply_add", case.dtype, WIDTH=self._lanes, VECTORS=vectors)
        arguments: list[Argument] = [case.size, case.STEPS, real(case.FACTOR), real(case.TERM), source, out]
        items = pieces(case.size, self._lanes * vectors * group) * group
        return self.kernel_call(kernel, arguments, (items,), (group,))

    def transfer(self, case: Transfer, source: cl.Buffer | Array, out: cl.Buffer | Array) -> Call:
        return partial(cl.enqueue_copy, self.queue, out, source, is_blocking=True)
