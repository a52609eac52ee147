"""gridmark's own kernels for element-wise operators and reductions."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from math import prod

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call
from gridmark.drivers.shared_libraries import in_turn
from gridmark.libraries.kernels.product import pieces, share
from gridmark.libraries.opencl_base import Argument
from gridmark.libraries.opencl_gemm import OwnGemm
from gridmark.workloads import Case
from gridmark.workloads.elementwise import Dropout, Minimum, OnMatrix
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.products import OnSquares

# On a CPU: the bytes that are worth waking another core for, and the output that no cache would keep.
BYTES_PER_CORE, STREAMED_BYTES = 1 << 20, 8 << 20
# On a GPU: the work-groups for each compute unit that a reduction is split into.
FILLING = 8
ROWS_AT_ONCE = 8


class OwnOperators(OwnGemm):
    def begin(self, case: Case) -> None:
        super().begin(case)
        self.case = case

    def relu(self, case: OnMatrix, *buffers: cl.Buffer) -> Call:
        return self._map(case.workload, *buffers)

    sigmoid = gelu = cube = add_n = sigmoid_product = relu

    def tanh(self, case: Case, *buffers: cl.Buffer) -> Call:
        return self._map("hyperbolic_tangent", *buffers)

    def minimum(self, case: Minimum, *buffers: cl.Buffer) -> Call:
        return self._map("minimum", *buffers, setting=case.LIMIT)

    def bias_add(self, case: OnMatrix, *buffers: cl.Buffer) -> Call:
        return self._map("bias_add", *buffers, columns=case.columns)

    def index(self, case: Case, *buffers: cl.Buffer) -> Call:
        return self._map("copy", *buffers)

    split = copy = launch = index

    def dropout(self, case: Dropout, *buffers: cl.Buffer) -> Call:
        call, seeds = self._map("dropout", *buffers, setting=case.KEEP), count(1)
        kernel = call.args[1]
        return lambda: (kernel.set_arg(0, np.uint32(next(seeds))), call())

    def softmax(self, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
        return self._by_row("softmax", [case.rows, case.columns, x, y], case.rows)

    def row_sum(self, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
        return self._by_row("row_sum", [prod(case.sizes), case.columns, x, y], case.rows)

    def sum(self, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
        size = prod(case.sizes)
        length = max(1 << 16, share(size, FILLING * self.hardware.units, 1024))
        if (parts := pieces(size, length)) == 1:
            return self._by_row("row_sum", [size, size, x, y], 1)
        sums = self.scratch("sums", 4 * parts)
        stages: list[list[Argument]] = [[size, length, x, sums], [parts, parts, sums, y]]
        return in_turn([self._by_row("row_sum", stages[0], parts), self._by_row("row_sum", stages[1], 1)])

    def argmin(self, case: OnMatrix, x: cl.Buffer, y: cl.Buffer) -> Call:
        vectors = pieces(case.columns, self._lanes)
        wanted = self._cores if self.form == "cpu" else pieces(FILLING * self.hardware.units * self._group, vectors)
        part_rows = max(share(case.rows, wanted), 1 if self.form == "cpu" else 32)
        parts, is_argmin = pieces(case.rows, part_rows), case.workload == "argmin"
        folded = [self.scratch(name, parts * vectors * self.hardware.vector_bytes) for name in ["values", "places"]]
        sizes = [case.rows, case.columns, part_rows, ROWS_AT_ONCE if self.form == "cpu" else part_rows]
        run = partial(self._run, "reductions.cl", ARGMIN=is_argmin, ROWS_AT_ONCE=ROWS_AT_ONCE)
        fold = run("fold_columns", [*sizes, x, *folded], parts * vectors)
        return in_turn([fold, run("join_parts", [parts, case.columns, *folded, y], case.columns)])

    bias_add_grad = argmin

    def matmul_sum(self, case: OnSquares, *buffers: cl.Buffer) -> Call:
        a, b, c, d, y = buffers
        return in_turn([self.gemm(_square(case), a, b, y), self.gemm(_square(case, beta=1), c, d, y)])

    def sine_model(self, case: OnSquares, *buffers: cl.Buffer) -> Call:
        a, b, c, d, p, q, y = buffers
        first, second = (self.scratch(name, case.output.nbytes) for name in ["first", "second"])
        times_a = partial(self.gemm, _square(case), a, first)
        sines: list[Call] = [
            self._map("add_scalar", b, p, first),
            times_a(second),
            self._map("sine_of_sum", second, c, second),
        ]
        cosines: list[Call] = [self._map("add_scalar", d, q, first), times_a(y), self._map("cosine", y, y)]
        return in_turn([*sines, *cosines, self.gemm(_square(case, alpha=-1, beta=1), second, a, y)])

    def _map(self, name: str, *buffers: cl.Buffer, setting: float = 0, columns: int = 1) -> "partial[cl.Event]":
        *inputs, out = buffers
        size = prod(self.case.output.shape)
        arguments: list[Argument] = [np.uint32(0), np.float32(setting), size, *(inputs * 5)[:5], out]
        steps, is_single = pieces(size, self._lanes), self.case.dtype == "float32"
        return self._run("elementwise.cl", name, arguments, steps, COLUMNS=columns, SINGLE=is_single)

    def _by_row(self, name: str, arguments: Sequence[Argument], rows: int) -> Call:
        return self._run("reductions.cl", name, arguments, rows * self._group, ARGMIN=False, ROWS_AT_ONCE=1)

    def _run(
        self, file: str, name: str, arguments: Sequence[Argument], steps: int, **defines: int
    ) -> "partial[cl.Event]":
        """`steps` are the work-items that the GPU form needs."""
        case, is_cpu = self.case, self.form == "cpu"
        files = ["loops.cl", *(["functions.cl"] if case.dtype == "float32" else []), file]
        defines |= {"CPU": is_cpu, "GROUP": self._group, "STREAM": case.output.nbytes >= STREAMED_BYTES}
        kernel = self._kernel(files, name, case.dtype, WIDTH=self._lanes, **defines)
        items = min(steps, self._cores) if is_cpu else share(steps, 1, self._group)
        return self.kernel_call(kernel, arguments, (items,), (self._group,))

    @property
    def _lanes(self) -> int:
        return self.hardware.vector_bytes // np.dtype(self.case.dtype).itemsize

    @property
    def _group(self) -> int:
        return 1 if self.form == "cpu" else min(128, self.hardware.group_items)

    @property
    def _cores(self) -> int:
        return min(self.hardware.units, pieces(max(self.case.bytes_moved, self.case.flops // 16), BYTES_PER_CORE))


def _square(case: OnSquares, alpha: float = 1, beta: float = 0) -> Gemm:
    return Gemm(m=case.size, n=case.size, k=case.size, layout="row", alpha=alpha, beta=beta)
