"""gridmark's own GEMM, in one form for CPUs and one for GPUs, and building the kernels beside it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call, Description, Search, Target, Tuning
from gridmark.drivers.shared_libraries import in_turn
from gridmark.libraries.kernels import cpu, gpu
from gridmark.libraries.kernels.product import Hardware, Product, pieces
from gridmark.libraries.opencl_base import Argument, OpenClAdapter
from gridmark.workloads.gemm import Gemm

KERNELS = Path(__file__).with_name("kernels")


class OwnGemm(OpenClAdapter):
    def __init__(self, target: Target, form: str | None = None, tuning: Tuning | None = None) -> None:
        super().__init__(target)
        device, self.form, self.tuning = self.device, form or target.kind, tuning or {}
        self.paths = cpu if self.form == "cpu" else gpu
        self.sources = {path.name: path.read_text(encoding="utf-8") for path in KERNELS.glob("*.cl")}
        vector_bytes = max(16, device.native_vector_width_float * 4) if self.form == "cpu" else 16
        units, items = device.max_compute_units, device.max_work_group_size
        self.hardware = Hardware(units, vector_bytes, device.local_mem_size, items)
        self.dtypes = [*self.dtypes, "int32", *["float16"] * ("cl_khr_fp16" in device.extensions.split())]

    def describe(self) -> Description:
        device = super().describe()
        return replace(device, kernel=f"{self.form} form on {device.kernel}")

    def searches(self, dtype: str) -> list[Search]:
        return list(self.paths.searches(self.hardware, dtype))

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer, starts: Sequence[int] = (0, 0, 0)) -> Call:
        """`starts` are the elements at which A, B and C begin in their buffers."""
        tuned = self.paths.defaults(self.hardware) | self.tuning.get(case.dtype, {})
        path = self.paths.choose(Product.of(case), self.hardware, tuned)
        p, real = path.product, np.dtype(path.product.real).type
        in_a, in_b, in_c = zip((a, b, c), starts, strict=True)
        in_a, in_b = (in_b, in_a) if p.swapped else (in_a, in_b)
        parts, size = pieces(p.k, path.part_k), p.m * p.n

        def kernel(name: str) -> cl.Kernel:
            return self._kernel(["gemm.cl", *path.files], name, p.real, HALF=p.dtype != p.real, **path.defines)

        def multiply(alpha: float, beta: float, out: Sequence[Argument]) -> Call:
            arguments: list[Argument] = [p.m, p.n, p.k, path.part_k, real(alpha), real(beta)]
            arguments += [*in_a, p.a_m, p.a_k, *in_b, p.b_k, p.b_n, *out, p.c_m, p.c_n, *path.block]
            arguments += [cl.LocalMemory(path.scratch_bytes)] if path.scratch_bytes else []
            items = (path.groups[0] * path.items, path.groups[1], p.batch * parts)
            return self.kernel_call(kernel(path.kernel), arguments, items, (path.items, 1, 1))

        if parts == 1 and p.dtype == p.real:
            return multiply(case.alpha, case.beta, in_c)
        sums, group = self.scratch("sums", p.batch * parts * size * p.real_bytes), min(256, self.hardware.group_items)
        adding: list[Argument] = [size, parts, real(case.alpha), real(case.beta), sums, *in_c]
        add = self.kernel_call(kernel("add_parts"), adding, (pieces(size, group) * group, p.batch), (group, 1))
        return in_turn([multiply(1, 0, (sums, 0)), add])

    def _kernel(self, files: Sequence[str], name: str, dtype: str, **defines: int) -> cl.Kernel:
        return self.build("".join(self.sources[each] for each in ["common.cl", *files]), name, dtype, **defines)
