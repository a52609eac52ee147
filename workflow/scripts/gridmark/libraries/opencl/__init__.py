"""gridmark's OpenCL kernels, in one form for CPUs and one for GPUs.

GEMM and the peak workloads run in every dtype of the device. The other kernels are written for float32.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pyopencl as cl

from gridmark.adapter import Call, Description, Search, Target, Tuning, Unsupported
from gridmark.libraries import OPENCL, Facts, Look
from gridmark.libraries.opencl import operators, windows
from gridmark.libraries.opencl.gemm import FORMS, gemm_call
from gridmark.libraries.opencl.launcher import Launcher
from gridmark.libraries.opencl.product import Hardware
from gridmark.libraries.opencl_base import OpenClAdapter
from gridmark.workloads import Case
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.dtypes import Array
from gridmark.workloads.elementwise import Dropout, Minimum, OnMatrix
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import Pool
from gridmark.workloads.peaks import Fma, Peak, Transfer
from gridmark.workloads.products import FullyConnected, OnSquares

FACTS = Facts(variables=OPENCL, options={"form": ("cpu", "gpu")}, uses_opencl=True, look=Look("red", "triangle-right"))


KERNELS = Path(__file__).with_name("kernels")


class OpenCl(OpenClAdapter):
    def __init__(self, target: Target, form: str | None = None, tuning: Tuning | None = None) -> None:
        super().__init__(target)
        self.form, self.tuning = form or target.kind, tuning or {}
        # Only the files that the constructor reads become part of the key.
        self.sources = {path.name: path.read_text(encoding="utf-8") for path in KERNELS.glob("*.cl")}
        self.hardware = Hardware(
            units=self.device.max_compute_units,
            vector_bytes=max(16, self.device.native_vector_width_float * 4) if self.form == "cpu" else 16,
            local_bytes=self.device.local_mem_size,
            group_items=self.device.max_work_group_size,
        )
        self.dtypes = [*self.dtypes, "int32"]
        if "cl_khr_fp16" in self.device.extensions.split():
            self.dtypes.append("float16")

    def describe(self) -> Description:
        device = super().describe()
        return replace(device, kernel=f"{self.form} form on {device.kernel}")

    def searches(self, dtype: str) -> list[Search]:
        return list(FORMS[self.form].searches(self.hardware, dtype))

    def begin(self, case: Case) -> None:
        super().begin(case)
        if case.dtype not in ("float32", "int32") and not isinstance(case, Gemm | FullyConnected | Peak):
            raise Unsupported(f"our kernel for {case.workload} is for float32")

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        return gemm_call(self._launcher(case), case, a, b, c)

    def fully_connected(self, case: FullyConnected, x: cl.Buffer, weights: cl.Buffer, y: cl.Buffer) -> Call:
        return self.gemm(case.gemm, x, weights, y)

    def convolution(self, case: Convolution, *buffers: cl.Buffer) -> Call:
        return windows.convolution(self._launcher(case), case, *buffers)

    def pool(self, case: Pool, x: cl.Buffer, y: cl.Buffer) -> Call:
        return windows.pool(self._launcher(case), case, x, y)

    def fma(self, case: Fma, source: cl.Buffer, out: cl.Buffer) -> Call:
        return operators.fma(self._launcher(case), case, source, out)

    def transfer(self, case: Transfer, source: cl.Buffer | Array, out: cl.Buffer | Array) -> Call:
        return partial(cl.enqueue_copy, self.queue, out, source, is_blocking=True)

    def copy(self, case: Case, *buffers: cl.Buffer) -> Call:
        return operators.elementwise(self._launcher(case), "copy", *buffers)

    index = split = launch = copy

    def relu(self, case: OnMatrix, *buffers: cl.Buffer) -> Call:
        return operators.elementwise(self._launcher(case), case.workload, *buffers)

    sigmoid = gelu = cube = add_n = sigmoid_product = relu

    def tanh(self, case: Case, *buffers: cl.Buffer) -> Call:
        return operators.elementwise(self._launcher(case), "hyperbolic_tangent", *buffers)

    def minimum(self, case: Minimum, *buffers: cl.Buffer) -> Call:
        return operators.elementwise(self._launcher(case), "minimum", *buffers, setting=case.LIMIT)

    def bias_add(self, case: OnMatrix, *buffers: cl.Buffer) -> Call:
        return operators.elementwise(self._launcher(case), "bias_add", *buffers, columns=case.columns)

    def dropout(self, case: Dropout, *buffers: cl.Buffer) -> Call:
        return operators.dropout(self._launcher(case), case, *buffers)

    def softmax(self, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
        return operators.softmax(self._launcher(case), case, x, y)

    def sum(self, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
        return operators.total(self._launcher(case), case, x, y)

    def row_sum(self, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
        return operators.row_sum(self._launcher(case), case, x, y)

    def argmin(self, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
        return operators.reduce_columns(self._launcher(case), case, x, y)

    bias_add_grad = argmin

    def matmul_sum(self, case: OnSquares, *buffers: cl.Buffer) -> Call:
        return operators.matmul_sum(self._launcher(case), case, *buffers)

    def sine_model(self, case: OnSquares, *buffers: cl.Buffer) -> Call:
        return operators.sine_model(self._launcher(case), case, *buffers)

    def _launcher(self, case: Case) -> Launcher:
        return Launcher(self, self.sources, self.form, self.hardware, self.tuning, case)
