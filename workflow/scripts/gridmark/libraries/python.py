"""Plain lists and loops: the interpreter as a baseline. Its numbers are doubles, whatever the dtype."""

# ruff: noqa: B905 (a strict zip is slower, and the shapes are known)
import platform
import random
from collections.abc import Callable
from itertools import chain, product
from math import cos, exp, sin, tanh
from operator import mul
from typing import Any

import numpy as np

from gridmark.adapter import Adapter, Description, Returning, Unsupported
from gridmark.libraries import Facts, Look
from gridmark.workloads import Case
from gridmark.workloads.convolution import Conv2d
from gridmark.workloads.dtypes import Array
from gridmark.workloads.elementwise import Dropout, Minimum, Split
from gridmark.workloads.gemm import Gemm

FACTS = Facts(variables=("PYTHON_JIT", "PYTHONMALLOC"), look=Look("orange", "dash"))


# Larger cases would take too long: the most elements in an array, and the most FLOPs in a call.
LARGEST, MOST_FLOPS = 1 << 20, 10**8

Matrix = list[list[float]]
Lists = list[Any]  # an array of any rank, as nested lists


class Python(Adapter):
    computes_with_numpy = False
    dtypes = ("float32", "float64", "int32")

    def describe(self) -> Description:
        return Description(platform.python_version(), platform.python_implementation())

    def allocate(self, like: Array) -> Lists:
        if like.size > LARGEST:
            raise Unsupported(f"plain Python takes arrays of up to {LARGEST:,} elements")
        return []

    def upload(self, buffer: Lists, array: Array) -> None:
        buffer[:] = array.tolist()

    def download(self, buffer: Any, array: Array) -> None:
        """The lists are nested in memory order, and `array` may be a transposed view."""
        axes = np.argsort(array.strides, stable=True)[::-1].tolist()
        array.transpose(axes).flat[:] = np.array(buffer)

    def gemm(self, case: Gemm, a: Lists, b: Lists, c: Lists) -> Returning:
        if case.is_scaled or case.a_t or case.b_t:
            raise Unsupported("plain Python has only the product itself")
        _, a, b = case.row_major(a, b)
        return _result(case, lambda: list(map(_times, a, b)))

    def matmul_sum(self, case: Case, a: Lists, b: Lists, c: Lists, d: Lists, y: Lists) -> Returning:
        return _result(case, lambda: _plus(_times(a, b), _times(c, d)))

    def sine_model(self, case: Case, a: Lists, b: Lists, c: Lists, d: Lists, p: Lists, q: Lists, y: Lists) -> Returning:
        def call() -> Matrix:
            angles = _plus(_times(a, [[x + p[0] for x in row] for row in b]), c)
            sines = _times([[-sin(x) for x in row] for row in angles], a)
            return _plus(sines, [list(map(cos, row)) for row in _times(a, [[x + q[0] for x in row] for row in d])])

        return _result(case, call)

    def sigmoid_product(self, case: Case, a: Lists, b: Lists, c: Lists, p: Lists, q: Lists, y: Lists) -> Returning:
        def call() -> Matrix:
            (u,), (v,) = p, q
            return [
                [(1 + tanh(x * u / 2)) * (1 + tanh(y * v / 2)) / 4 + z for x, y, z in zip(*rows)]  # exp would overflow
                for rows in zip(a, b, c)
            ]

        return _result(case, call)

    def add_n(self, case: Case, a: Lists, b: Lists, c: Lists, d: Lists, y: Lists) -> Returning:
        return _result(case, lambda: [[w + x + y + z for w, x, y, z in zip(*rows)] for rows in zip(a, b, c, d)])

    def bias_add(self, case: Case, x: Lists, bias: Lists, y: Lists) -> Returning:
        return _result(case, lambda: _plus(x, [bias] * len(x)))

    def cube(self, case: Case, x: Lists, y: Lists) -> Returning:
        return _result(case, lambda: [[value * value * value for value in row] for row in x])

    def minimum(self, case: Minimum, x: Lists, y: Lists) -> Returning:
        limit = case.LIMIT
        return _result(case, lambda: [[value if value < limit else limit for value in row] for row in x])

    def dropout(self, case: Dropout, x: Lists, y: Lists) -> Returning:
        keep, draw = case.KEEP, random.random
        return _result(case, lambda: [[value / keep if draw() < keep else 0.0 for value in row] for row in x])

    def index(self, case: Case, x: Lists, y: Lists) -> Returning:
        return _result(case, lambda: x[0][:])

    def split(self, case: Split, x: Lists, y: Lists) -> Returning:
        rows = case.rows // case.PARTS
        return Returning(lambda: [[row[:] for row in x[start : start + rows]] for start in range(0, len(x), rows)])

    def sum(self, case: Case, x: Lists, y: Lists) -> Returning:
        return _result(case, lambda: sum(chain.from_iterable(x)))

    def row_sum(self, case: Case, x: Lists, y: Lists) -> Returning:
        return _result(case, lambda: list(map(sum, x)))

    def bias_add_grad(self, case: Case, x: Lists, y: Lists) -> Returning:
        return _result(case, lambda: list(map(sum, zip(*x))))

    def argmin(self, case: Case, x: Lists, y: Lists) -> Returning:
        return _result(case, lambda: [column.index(min(column)) for column in zip(*x)])

    def softmax(self, case: Case, x: Lists, y: Lists) -> Returning:
        def of_row(row: list[float]) -> list[float]:
            top = max(row)
            total = sum(powers := [exp(value - top) for value in row])
            return [power / total for power in powers]

        return _result(case, lambda: list(map(of_row, x)))

    def conv2d(self, case: Conv2d, *buffers: Lists) -> Returning:
        if case.layout != "nhwc" or case.groups > 1:
            raise Unsupported("plain Python convolves only NHWC, in one group")
        output_role, shape = case.roles[2], case.output.shape
        # For each axis, the triples of output position, filter tap, and the image position under that tap.
        rows, columns = (
            [
                (place, tap, element)
                for place, tap in product(range(axis.places), range(axis.taps))
                if 0 <= (element := place * axis.stride + tap * axis.dilation - axis.before) < axis.length
            ]
            for axis in case.axes
        )

        def call() -> Any:
            out = [[[[0.0] * shape[3] for _ in range(shape[2])] for _ in range(shape[1])] for _ in range(shape[0])]
            images, weights, maps = case.by_role(*buffers[:2], out)
            for (image, feature_map), (y, r, i), (x, s, j) in product(zip(images, maps), rows, columns):
                pixel, features = image[i][j], feature_map[y][x]
                for k, kernel in enumerate(weights):
                    if output_role == "map":
                        features[k] += sum(map(mul, pixel, kernel[r][s]))
                    else:
                        to, source = (pixel, kernel[r][s]) if output_role == "image" else (kernel[r][s], pixel)
                        for c, value in enumerate(source):
                            to[c] += features[k] * value
            return out

        return _result(case, call)


def _result(case: Case, call: Callable[[], object]) -> Returning:
    if case.flops > MOST_FLOPS:
        raise Unsupported(f"plain Python takes calls of up to {MOST_FLOPS:,} FLOPs")
    return Returning(lambda: (call(),))


def _times(a: Matrix, b: Matrix) -> Matrix:
    columns = list(zip(*b))
    return [[sum(map(mul, row, column)) for column in columns] for row in a]


def _plus(a: Matrix, b: Matrix) -> Matrix:
    return [[x + y for x, y in zip(*rows)] for rows in zip(a, b)]
