"""gridmark's own OpenCL kernels for each workload. All but GEMM and the peaks are for float32 alone."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from math import prod

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call, Unsupported
from gridmark.libraries.kernels.product import pieces, share
from gridmark.libraries.native import in_turn
from gridmark.libraries.opencl_base import Argument
from gridmark.libraries.opencl_gemm import OwnGemm
from gridmark.workloads import Case
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.dtypes import Array
from gridmark.workloads.elementwise import Dropout, Minimum, OnMatrix
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import Pool
from gridmark.workloads.peaks import Elementwise, Fma, Transfer
from gridmark.workloads.products import FullyConnected, OnSquares
from gridmark.workloads.windows import Axis

# On a CPU: the bytes that are worth waking another core for, and the output that no cache would keep.
BYTES_PER_CORE, STREAMED_BYTES = 1 << 20, 8 << 20
# On a GPU: the work-groups for each compute unit that a reduction is split into.
FILLING = 8
ROWS_AT_ONCE = 8


class OpenCl(OwnGemm):
    def begin(self, case: Case) -> None:
        super().begin(case)
        self.case = case
        if case.dtype not in ("float32", "int32") and not isinstance(case, Gemm | FullyConnected | Elementwise):
            raise Unsupported(f"our kernel for {case.workload} is for float32")

    def fully_connected(self, case: FullyConnected, x: cl.Buffer, weights: cl.Buffer, y: cl.Buffer) -> Call:
        return self.gemm(case.gemm, x, weights, y)

    def convolution(self, case: Convolution, *buffers: cl.Buffer) -> Call:
        """Each image is unfolded into columns, which a GEMM multiplies; or the reverse."""
        if len(case.axes) == 3 or (case.layout == "nhwc" and case.groups > 1):
            raise Unsupported("our kernels convolve in one or two dimensions, and in groups only in NCHW")
        (image, weights, feature_map), shapes, made = case.by_role(*buffers), case.shapes, case.roles[2]
        places, filters, depth = (
            prod(shapes["map"][2:]),
            shapes["weights"][0] // case.groups,
            prod(shapes["weights"][1:]),
        )
        is_direct, size = all(axis.is_pointwise for axis in case.axes), case.groups * depth * places
        columns = image if is_direct else self.scratch("columns", 4 * size)
        defines = _window(case.layout, shapes["image"], case.axes)

        calls = []
        for index in range(case.n):
            start = index * prod(shapes["image"][1:])
            in_columns, in_weights = (columns, start * is_direct), (weights, 0)
            in_map = (feature_map, index * prod(shapes["map"][1:]))
            product, (a, b, c) = _as_product(case, filters, places, depth, index, in_columns, in_weights, in_map)
            steps = [self.gemm(product, a[0], b[0], c[0], (a[1], b[1], c[1]))]
            if made == "image" and not is_direct:
                steps += [
                    self._run("windows.cl", "fold", [start, image, columns], prod(shapes["image"][1:]), **defines)
                ]
            elif not is_direct:
                steps.insert(0, self._run("windows.cl", "unfold", [start, image, columns], size, **defines))
            calls += steps
        return in_turn(calls)

    def pool(self, case: Pool, x: cl.Buffer, y: cl.Buffer) -> Call:
        defines = _window(case.layout, case.sizes, case.axes) | {"IS_MAX": case.workload == "max_pool"}
        return self._run("windows.cl", "pool", [x, y], prod(case.output.shape), **defines)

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

    split = index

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
        vectors = pieces(case.columns, self.hardware.vector_bytes // 4)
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

    def fma(self, case: Fma, source: cl.Buffer, out: cl.Buffer) -> Call:
        real = np.dtype(case.dtype).type
        arguments: list[Argument] = [case.STEPS, real(case.FACTOR), real(case.TERM), source, out]
        return self._peak(case, "multiply_add", arguments, 12 if self.form == "cpu" else 4)

    def copy(self, case: Elementwise, source: cl.Buffer, out: cl.Buffer) -> Call:
        return self._peak(case, "copy", [source, out], 4096 if self.form == "cpu" else 1)

    launch = copy

    def transfer(self, case: Transfer, source: cl.Buffer | Array, out: cl.Buffer | Array) -> Call:
        return partial(cl.enqueue_copy, self.queue, out, source, is_blocking=True)

    def _peak(self, case: Elementwise, name: str, arguments: Sequence[Argument], vectors: int) -> Call:
        width = self.hardware.vector_bytes // np.dtype(case.dtype).itemsize
        group = 1 if self.form == "cpu" else min(256, self.hardware.group_items)
        kernel = self._kernel(["peaks.cl"], name, case.dtype, WIDTH=width, VECTORS=vectors, IS_COPY=name == "copy")
        items = pieces(case.size, width * vectors * group) * group
        return self.kernel_call(kernel, [case.size, *arguments], (items,), (group,))

    def _map(self, name: str, *buffers: cl.Buffer, setting: float = 0, columns: int = 1) -> "partial[cl.Event]":
        *inputs, out = buffers
        size = prod(self.case.output.shape)
        arguments: list[Argument] = [np.uint32(0), np.float32(setting), size, *(inputs * 5)[:5], out]
        steps, is_integer = pieces(size, self.hardware.vector_bytes // 4), self.case.dtype == "int32"
        return self._run("elementwise.cl", name, arguments, steps, COLUMNS=columns, INTEGER=is_integer)

    def _by_row(self, name: str, arguments: Sequence[Argument], rows: int) -> Call:
        return self._run("reductions.cl", name, arguments, rows * self._group, ARGMIN=False, ROWS_AT_ONCE=1)

    def _run(
        self, file: str, name: str, arguments: Sequence[Argument], steps: int, **defines: int
    ) -> "partial[cl.Event]":
        """`steps` are the work-items that the GPU form needs."""
        case, is_cpu = self.case, self.form == "cpu"
        files = ["loops.cl", *(["functions.cl"] if case.dtype == "float32" else []), file]
        defines |= {"CPU": is_cpu, "GROUP": self._group, "STREAM": case.output.nbytes >= STREAMED_BYTES}
        kernel = self._kernel(files, name, case.dtype, WIDTH=self.hardware.vector_bytes // 4, **defines)
        items = min(steps, self._cores) if is_cpu else share(steps, 1, self._group)
        return self.kernel_call(kernel, arguments, (items,), (self._group,))

    @property
    def _group(self) -> int:
        return 1 if self.form == "cpu" else min(128, self.hardware.group_items)

    @property
    def _cores(self) -> int:
        return min(self.hardware.units, pieces(max(self.case.bytes_moved, self.case.flops // 16), BYTES_PER_CORE))


Placed = tuple[cl.Buffer, int]


def _as_product(
    case: Convolution, filters: int, places: int, depth: int, index: int, columns: Placed, weights: Placed, made: Placed
) -> tuple[Gemm, tuple[Placed, Placed, Placed]]:
    """The GEMM for the image `index`, and its A, B and C. NHWC transposes the columns and the map."""
    flipped, role = case.layout == "nhwc", case.roles[2]
    product = partial(Gemm, batch=case.groups, layout="column" if flipped else "row")
    if role == "map":
        return product(m=filters, n=places, k=depth, a_t=flipped), (weights, columns, made)
    if role == "image":
        return product(m=depth, n=places, k=filters, a_t=not flipped), (weights, made, columns)
    summed = product(m=filters, n=depth, k=places, a_t=flipped, b_t=not flipped, layout="row", beta=min(index, 1))
    return summed, (made, columns, weights)


def _window(layout: str, image: Sequence[int], axes: Sequence[Axis]) -> dict[str, int]:
    defines = {"NHWC": layout == "nhwc", "N": image[0], "C": image[1]}
    for letter, axis in zip("YX", [Axis(1, 1), *axes][-2:], strict=True):
        sizes = axis._asdict() | {"places": axis.places}
        defines |= {f"{letter}_{name.upper()}": value for name, value in sizes.items()}
    return defines


def _square(case: OnSquares, alpha: float = 1, beta: float = 0) -> Gemm:
    return Gemm(m=case.size, n=case.size, k=case.size, layout="row", alpha=alpha, beta=beta)
