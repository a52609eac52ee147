"""Launching the GEMM kernel that gemm_cpu.py or gemm_gpu.py chooses for a case."""

from collections.abc import Sequence

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call
from gridmark.drivers.shared_libraries import in_turn
from gridmark.libraries.opencl import gemm_cpu, gemm_gpu
from gridmark.libraries.opencl.launcher import Launcher
from gridmark.libraries.opencl.product import Path, Product, pieces
from gridmark.libraries.opencl_base import Argument
from gridmark.workloads.gemm import Gemm

FORMS = {"cpu": gemm_cpu, "gpu": gemm_gpu}


def gemm_call(
    launcher: Launcher, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer, offsets: Sequence[int] = (0, 0, 0)
) -> Call:
    """`offsets` are the elements at which A, B and C begin in their buffers."""
    hardware, form = launcher.hardware, FORMS[launcher.form]
    parameters = form.defaults(hardware) | launcher.tuning.get(case.dtype, {})
    return _path_call(launcher, case, form.choose(Product.of(case), hardware, parameters), (a, b, c), offsets)


def _path_call(
    launcher: Launcher, case: Gemm, path: Path, buffers: Sequence[cl.Buffer], offsets: Sequence[int]
) -> Call:
    adapter, hardware = launcher.adapter, launcher.hardware
    p, real = path.product, np.dtype(path.product.real).type
    in_a, in_b, in_c = zip(buffers, offsets, strict=True)
    if p.swapped:
        in_a, in_b = in_b, in_a
    parts, size = pieces(p.k, path.part_k), p.m * p.n

    def kernel(name: str) -> cl.Kernel:
        return launcher.kernel(["gemm.cl", *path.files], name, p.real, HALF=p.dtype != p.real, **path.defines)

    def multiply(alpha: float, beta: float, out: Sequence[Argument]) -> Call:
        arguments: list[Argument] = [p.m, p.n, p.k, path.part_k, real(alpha), real(beta)]
        arguments += [*in_a, p.a_m, p.a_k, *in_b, p.b_k, p.b_n, *out, p.c_m, p.c_n, *path.block]
        if path.scratch_bytes:
            arguments.append(cl.LocalMemory(path.scratch_bytes))
        items = (path.groups[0] * path.items, path.groups[1], p.batch * parts)
        return adapter.kernel_call(kernel(path.kernel), arguments, items, (path.items, 1, 1))

    if parts == 1 and p.dtype == p.real:
        return multiply(case.alpha, case.beta, in_c)
    # With a split k, or a float16 C, a second kernel adds up the partial sums and rounds them once.
    sums, group = adapter.scratch("sums", p.batch * parts * size * p.real_bytes), min(256, hardware.group_items)
    adding: list[Argument] = [size, parts, real(case.alpha), real(case.beta), sums, *in_c]
    add = adapter.kernel_call(kernel("add_parts"), adding, (pieces(size, group) * group, p.batch), (group, 1))
    return in_turn([multiply(1, 0, (sums, 0)), add])
