"""Batched matrix multiplication: C (m×n) = alpha · op(A) (m×k) · op(B) (k×n) + beta · C."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import hypot, sqrt
from typing import Any, ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Operand
from gridmark.workloads.dtypes import (
    CHUNK,
    DTYPES,
    MEAN_SQUARE,
    Array,
    ProductDType,
    decoded,
    fill_randomly,
    unit_vectors,
)
from gridmark.workloads.linear import Linear

# With two random directions, errors that cancel along one are still seen along the other.
DIRECTIONS = 2
# The allowed magnitude of a typical element of C. Outside it, overflow or underflow would add to the error.
FLOAT16_RANGE, OTHER_RANGE = (1e-4, 1e4), (1e-30, 1e30)


@dataclass(frozen=True, kw_only=True)
class Gemm(Linear):
    workload: ClassVar[str] = "gemm"
    grid_axes: ClassVar[tuple[str, str, str]] = ("m", "n", "k")
    aliases: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(["trans_a", "transpose_a", "a_transposed", "a_trans", "ta"], "a_t"),
        **dict.fromkeys(["trans_b", "transpose_b", "b_transposed", "b_trans", "tb"], "b_t"),
        **dict.fromkeys(["batch_size", "batch_count"], "batch"),
        **dict.fromkeys(["data_type", "precision"], "dtype"),
        "major": "layout",
    }

    dtype: ProductDType = "float32"
    m: int
    n: int
    k: int
    a_t: bool = False
    b_t: bool = False
    layout: Literal["column", "row"] = "column"
    batch: int = 1
    alpha: float = 1.0
    beta: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.is_scaled:
            return
        if self.dtype in ("int8", "float8"):
            raise ValueError(f"{self.dtype} goes only with alpha 1 and beta 0")
        if not self.alpha:
            raise ValueError("with alpha 0 a library multiplies nothing; choose another value")
        smallest, largest = FLOAT16_RANGE if self.dtype == "float16" else OTHER_RANGE
        if not smallest <= self._typical <= largest:
            raise ValueError(f"alpha {self.alpha:g} and beta {self.beta:g} put C outside the range of {self.dtype}")

    @property
    def is_scaled(self) -> bool:
        return self.alpha != 1 or self.beta != 0

    @property
    def accumulates(self) -> bool:
        return self.beta != 0

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.m, self.n, self.k

    @property
    def traits(self) -> list[str]:
        return [
            "NT"[self.a_t] + "NT"[self.b_t] if self.a_t or self.b_t else "",
            "row-major" if self.layout == "row" else "",
            f"batch {self.batch}" if self.batch > 1 else "",
            f"alpha {self.alpha:.15g}" if self.alpha != 1 else "",
            f"beta {self.beta:.15g}" if self.beta else "",
        ]

    @property
    def flops(self) -> int:
        return 2 * self.batch * self.m * self.n * self.k

    @property
    def inputs(self) -> tuple[Operand, Operand]:
        dtype = DTYPES[self.dtype].inputs
        return self._stored(self.m, self.k, self.a_t, dtype), self._stored(self.k, self.n, self.b_t, dtype)

    @property
    def output(self) -> Operand:
        return self._stored(self.m, self.n, False, DTYPES[self.dtype].output)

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
        return product_tolerance(self.dtype, self.k, min(self.m, self.n))

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        for array in inputs:
            fill_randomly(array, rng, DTYPES[self.dtype].scale)
        if self.dtype == "int8":
            # CPUs multiply unsigned bytes by signed ones, so one matrix holds values that are valid as both.
            _, unsigned, _ = self.row_major(*inputs)
            np.abs(unsigned, out=unsigned)

    def reset(self, output: Array) -> None:
        if self.accumulates:
            fill_randomly(output, np.random.default_rng(self.sizes), sqrt(MEAN_SQUARE * self.k))
        else:
            super().reset(output)

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        """Compare C·x with A·(B·x) for random unit vectors x, which reads each element once.

        The error is the largest difference, relative to a typical element of C.
        """
        a, b = self._viewed(inputs[0], self.a_t), self._viewed(inputs[1], self.b_t)
        # Project along C's shorter side, which dilutes a single wrong element least.
        flip = self.m < self.n
        if flip:
            a, b = b.mT, a.mT
        x = unit_vectors(rng, (self.batch, b.shape[2], DIRECTIONS), axis=1)
        expected = self.alpha * _times(a, _times(b, x))
        if self.accumulates:
            self.reset(before := np.empty(self.output.shape, self.output.dtype))
            expected += self.beta * _times(self._viewed(before, flip), x)

        def error(output: Array) -> float:
            with np.errstate(all="ignore"):
                return float(np.abs(_times(self._viewed(output, flip), x) - expected).max() / self._typical)

        return error

    @property
    def _typical(self) -> float:
        """The magnitude of a typical element of C after a call."""
        return MEAN_SQUARE * DTYPES[self.dtype].scale ** 2 * sqrt(self.k) * hypot(self.alpha, self.beta)

    def _is_flipped(self, transposed: bool) -> bool:
        return transposed != (self.layout == "column")

    def _stored(self, rows: int, columns: int, transposed: bool, dtype: str) -> Operand:
        shape = (columns, rows) if self._is_flipped(transposed) else (rows, columns)
        return Operand((self.batch, *shape), dtype)

    def _viewed(self, stored: Any, transposed: bool) -> Any:
        return stored.swapaxes(1, 2) if self._is_flipped(transposed) else stored


def product_tolerance(dtype: str, terms: int, projected: int, leeway: float = 1) -> float:
    """The tolerance for dot products of `terms` terms, when the check sums `projected` results at a time."""
    # Sequential summation, the least accurate order, errs by about 0.3·√k roundings. The factor 5 covers the worst of
    # millions of elements. TF32 errs by about 4,000 float32 roundings for any k.
    summing, rounding = leeway * (8 + 5 * sqrt(terms)), DTYPES[dtype].rounding
    # Low-precision formats accumulate in float32. Matrix units truncate as they add, so that error grows linearly.
    short_summing = DTYPES["float32"].rounding * (summing + terms / 2)
    if dtype in ("float16", "bfloat16"):
        library_error = short_summing + rounding * (3.5 + 4 / sqrt(projected))  # the result is rounded once
    elif dtype == "float8":
        # Hopper and Ada add runs of products in some 14 bits before they add those in float32.
        library_error = short_summing + rounding * (5.5 + 4 / sqrt(projected))
    elif dtype == "tf32":
        library_error = short_summing + rounding * 16  # the inputs are rounded or truncated
    else:
        library_error = rounding * summing
    return library_error + DTYPES["float64"].rounding * (summing + 5 * sqrt(projected))


def _times(matrices: Array, vectors: Array) -> Array:
    """matrices @ vectors in float64, reading the matrices in storage order and never copying them whole."""
    batch, rows, columns = matrices.shape
    row_step = rows if matrices.strides[1] < matrices.strides[2] else max(1, CHUNK // columns)
    column_step = max(16, CHUNK // min(rows, row_step))
    batch_step = max(1, CHUNK // (rows * columns))
    product = np.zeros((batch, rows, vectors.shape[2]))
    for first in range(0, batch, batch_step):
        batches = slice(first, first + batch_step)
        for i in range(0, rows, row_step):
            for j in range(0, columns, column_step):
                block = decoded(matrices[batches, i : i + row_step, j : j + column_step])
                product[batches, i : i + row_step] += block @ vectors[batches, j : j + column_step]
    return product
