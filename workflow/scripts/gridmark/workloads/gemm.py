"""Batched matrix multiplication: C (m×n) = op(A) (m×k) · op(B) (k×n)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any, ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Array, Case, Operand

# Inputs are uniform in ±[0.5, 1]. No product is near zero, so a missing term or a lost bit always shows.
INPUT_MEAN_SQUARE = 7 / 12
# With two random directions, errors that cancel along one are still seen along the other.
DIRECTIONS = 2
# Elements converted to float64 at a time: enough to hide Python's overhead, few enough to stay in cache.
CHUNK = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Gemm(Case):
    workload: ClassVar[str] = "gemm"
    aliases: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(["trans_a", "transpose_a", "a_transposed", "a_trans", "ta"], "a_t"),
        **dict.fromkeys(["trans_b", "transpose_b", "b_transposed", "b_trans", "tb"], "b_t"),
        **dict.fromkeys(["batch_size", "batch_count"], "batch"),
        **dict.fromkeys(["data_type", "precision"], "dtype"),
        "major": "layout",
    }

    dtype: Literal["float32", "float64"] = "float32"
    m: int
    n: int
    k: int
    a_t: bool = False
    b_t: bool = False
    layout: Literal["column", "row"] = "column"
    batch: int = 1

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.m, self.n, self.k

    @property
    def traits(self) -> list[str]:
        return [
            "NT"[self.a_t] + "NT"[self.b_t] if self.a_t or self.b_t else "",
            "row-major" if self.layout == "row" else "",
            f"batch {self.batch}" if self.batch > 1 else "",
        ]

    @property
    def flops(self) -> int:
        return 2 * self.batch * self.m * self.n * self.k

    @property
    def inputs(self) -> tuple[Operand, Operand]:
        return self._stored(self.m, self.k, self.a_t), self._stored(self.k, self.n, self.b_t)

    @property
    def output(self) -> Operand:
        return self._stored(self.m, self.n, False)

    @property
    def leading_dimensions(self) -> tuple[int, int, int]:
        """BLAS's lda, ldb and ldc."""
        a, b = self.inputs
        return a.shape[2], b.shape[2], self.output.shape[2]

    @property
    def batch_strides(self) -> tuple[int, int, int]:
        """Elements from one matrix of a batch to the next, in A, B and C."""
        return self.m * self.k, self.k * self.n, self.m * self.n

    def matrices(self, a: Any, b: Any, c: Any) -> tuple[Any, Any, Any]:
        """Views of the stored arrays, shaped (batch, m, k), (batch, k, n) and (batch, m, n)."""
        return self._viewed(a, self.a_t), self._viewed(b, self.b_t), self._viewed(c, False)

    def row_major(self, a: Any, b: Any) -> tuple["Gemm", Any, Any]:
        """The same work on the same memory, for a library that knows only row-major: Cᵀ = op(B)ᵀ · op(A)ᵀ."""
        if self.layout == "row":
            return self, a, b
        return replace(self, m=self.n, n=self.m, a_t=self.b_t, b_t=self.a_t, layout="row"), b, a

    @property
    def tolerance(self) -> float:
        # Summing k terms in order, the worst way, errs by about 0.3·√k roundings; the factor 5 covers the
        # worst element of millions. TF32 errs by 4,000 float32 roundings whatever k is.
        rounding, reference_rounding = float(np.finfo(self.dtype).eps) / 2, 2.0**-53
        summing = 8 + 5 * sqrt(self.k)
        return rounding * summing + reference_rounding * (summing + 5 * sqrt(min(self.m, self.n)))

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        for array in inputs:
            for start in range(0, array.size, CHUNK):
                chunk = array.reshape(-1)[start : start + CHUNK]
                rng.random(dtype=chunk.dtype, out=chunk)
                chunk -= 0.5
                chunk += np.copysign(0.5, chunk)

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        """Compare C·x with A·(B·x) for random unit vectors x, which reads each element once.

        The error is the largest difference, relative to a typical element of C.
        """
        a, b = self._viewed(inputs[0], self.a_t), self._viewed(inputs[1], self.b_t)
        # Summing along C's shorter side dilutes one bad element least.
        flip = self.m < self.n
        if flip:
            a, b = b.mT, a.mT
        shape = (self.batch, b.shape[2], DIRECTIONS)
        x = rng.uniform(1, 2, shape) * rng.choice([-1, 1], shape)
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        expected = _times(a, _times(b, x))
        typical = INPUT_MEAN_SQUARE * sqrt(self.k)

        def error(output: Array) -> float:
            c = self._viewed(output, flip)
            with np.errstate(all="ignore"):
                return float(np.abs(_times(c, x) - expected).max() / typical)

        return error

    def _is_flipped(self, transposed: bool) -> bool:
        return transposed != (self.layout == "column")

    def _stored(self, rows: int, columns: int, transposed: bool) -> Operand:
        shape = (columns, rows) if self._is_flipped(transposed) else (rows, columns)
        return Operand((self.batch, *shape), self.dtype)

    def _viewed(self, stored: Any, transposed: bool) -> Any:
        return stored.swapaxes(1, 2) if self._is_flipped(transposed) else stored


def _times(matrices: Array, vectors: Array) -> Array:
    """matrices @ vectors in float64, reading the matrices in storage order and never copying them whole."""
    batch, rows, columns = matrices.shape
    row_step = rows if matrices.strides[1] < matrices.strides[2] else max(1, CHUNK // columns)
    column_step = max(16, CHUNK // min(rows, row_step))
    batch_step = max(1, CHUNK // (rows * columns))
    product = np.zeros((batch, rows, vectors.shape[2]))
    for first in range(0, batch, batch_step):
        some = slice(first, first + batch_step)
        for i in range(0, rows, row_step):
            for j in range(0, columns, column_step):
                block = matrices[some, i : i + row_step, j : j + column_step].astype(np.float64, copy=False)
                product[some, i : i + row_step] += block @ vectors[some, j : j + column_step]
    return product
