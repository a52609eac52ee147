"""Launching the kernels for element-wise operators and reductions, and the workloads that chain them with GEMMs."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from math import prod

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call
from gridmark.drivers.shared_libraries import in_turn
from gridmark.libraries.opencl.gemm import gemm_call
from gridmark.libraries.opencl.launcher import Launcher
from gridmark.libraries.opencl.product import pieces, share
from gridmark.libraries.opencl_base import Argument
from gridmark.workloads.elementwise import Dropout, OnMatrix
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.peaks import Fma
from gridmark.workloads.products import OnSquares

# A reduction is split into this many work-groups per compute unit, to keep a GPU busy.
GROUPS_PER_UNIT = 8
# A column reduction reads this many rows together, to keep several memory streams in flight.
ROWS_AT_ONCE = 8
# Every kernel in elementwise.cl takes this many inputs, and ignores those that it does not need.
INPUTS = 5


def elementwise(
    launcher: Launcher, name: str, *buffers: cl.Buffer, setting: float = 0, columns: int = 1
) -> "partial[cl.Event]":
    """The call of a kernel in elementwise.cl. `setting` is the operator's constant, such as the limit of `minimum`."""
    *inputs, out = buffers
    size, is_single = prod(launcher.case.output.shape), launcher.case.dtype == "float32"
    unused = [inputs[0]] * (INPUTS - len(inputs))
    arguments: list[Argument] = [np.uint32(0), np.float32(setting), size, *inputs, *unused, out]
    steps = pieces(size, launcher.lanes)
    return launcher.operator("elementwise.cl", name, arguments, steps, COLUMNS=columns, SINGLE=is_single)


def dropout(launcher: Launcher, case: Dropout, *buffers: cl.Buffer) -> Call:
    """Each call passes a new seed, so that it draws a new mask."""
    call, seeds = elementwise(launcher, "dropout", *buffers, setting=case.KEEP), count(1)
    kernel = call.args[1]
    return lambda: (kernel.set_arg(0, np.uint32(next(seeds))), call())


def fma(launcher: Launcher, case: Fma, source: cl.Buffer, out: cl.Buffer) -> Call:
    real = np.dtype(case.dtype).type
    vectors, group = (12, 1) if launcher.is_cpu else (4, min(256, launcher.hardware.group_items))
    kernel = launcher.kernel(["fma.cl"], "multiply_add", case.dtype, WIDTH=launcher.lanes, VECTORS=vectors)
    arguments: list[Argument] = [case.size, case.STEPS, real(case.FACTOR), real(case.TERM), source, out]
    items = pieces(case.size, launcher.lanes * vectors * group) * group
    return launcher.adapter.kernel_call(kernel, arguments, (items,), (group,))


def softmax(launcher: Launcher, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
    return _by_row(launcher, "softmax", [case.rows, case.columns, x, y], case.rows)


def row_sum(launcher: Launcher, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
    return _by_row(launcher, "row_sum", [prod(case.sizes), case.columns, x, y], case.rows)


def total(launcher: Launcher, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
    """Sum all elements. A large array is summed in parts, as if they were rows, and then the parts are summed."""
    size = prod(case.sizes)
    length = max(1 << 16, share(size, GROUPS_PER_UNIT * launcher.hardware.units, 1024))
    parts = pieces(size, length)
    if parts == 1:
        return _by_row(launcher, "row_sum", [size, size, x, y], 1)
    sums = launcher.adapter.scratch("sums", 4 * parts)
    sum_parts = _by_row(launcher, "row_sum", [size, length, x, sums], parts)
    return in_turn([sum_parts, _by_row(launcher, "row_sum", [parts, parts, sums, y], 1)])


def reduce_columns(launcher: Launcher, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
    """The sum or the argmin of each column. Bands of rows are reduced in parallel, and then combined."""
    hardware, vectors = launcher.hardware, pieces(case.columns, launcher.lanes)
    if launcher.is_cpu:
        part_rows, block_rows = share(case.rows, launcher.cores), ROWS_AT_ONCE
    else:
        parts_to_fill = pieces(GROUPS_PER_UNIT * hardware.units * launcher.group_items, vectors)
        part_rows = block_rows = max(share(case.rows, parts_to_fill), 32)
    parts = pieces(case.rows, part_rows)
    folded = [launcher.adapter.scratch(name, parts * vectors * hardware.vector_bytes) for name in ["values", "places"]]
    run = partial(launcher.operator, "reductions.cl", ARGMIN=case.workload == "argmin", ROWS_AT_ONCE=ROWS_AT_ONCE)
    fold = run("fold_columns", [case.rows, case.columns, part_rows, block_rows, x, *folded], parts * vectors)
    return in_turn([fold, run("join_parts", [parts, case.columns, *folded, y], case.columns)])


def matmul_sum(launcher: Launcher, case: OnSquares, *buffers: cl.Buffer) -> Call:
    a, b, c, d, y = buffers
    return in_turn([gemm_call(launcher, _square(case), a, b, y), gemm_call(launcher, _square(case, beta=1), c, d, y)])


def sine_model(launcher: Launcher, case: OnSquares, *buffers: cl.Buffer) -> Call:
    a, b, c, d, p, q, y = buffers
    shifted, sines = (launcher.adapter.scratch(name, case.output.nbytes) for name in ["shifted", "sines"])
    return in_turn(
        [
            elementwise(launcher, "add_scalar", b, p, shifted),
            gemm_call(launcher, _square(case), a, shifted, sines),
            elementwise(launcher, "sine_of_sum", sines, c, sines),
            elementwise(launcher, "add_scalar", d, q, shifted),
            gemm_call(launcher, _square(case), a, shifted, y),
            elementwise(launcher, "cosine", y, y),
            gemm_call(launcher, _square(case, alpha=-1, beta=1), sines, a, y),
        ]
    )


def _by_row(launcher: Launcher, name: str, arguments: Sequence[Argument], rows: int) -> Call:
    """The call of a kernel that gives each row to one work-group."""
    steps = rows * launcher.group_items
    return launcher.operator("reductions.cl", name, arguments, steps, ARGMIN=False, ROWS_AT_ONCE=1)


def _square(case: OnSquares, alpha: float = 1, beta: float = 0) -> Gemm:
    return Gemm(m=case.size, n=case.size, k=case.size, layout="row", alpha=alpha, beta=beta)
