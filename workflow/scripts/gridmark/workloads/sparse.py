"""A sparse matrix times a dense one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import sqrt
from typing import ClassVar, Literal, Self

import numpy as np

from gridmark.workloads.case import Operand
from gridmark.workloads.dtypes import MEAN_SQUARE, Array, decoded, fill_randomly, unit_vectors
from gridmark.workloads.gemm import product_tolerance
from gridmark.workloads.linear import Linear


@dataclass(frozen=True, kw_only=True)
class SparseGemm(Linear):
    """C (m×n) = A (m×k) · B (k×n), row-major. The inputs are B, then A's values, columns and row starts.

    With `storage: dense` they are B and the whole of A. FLOPs count only the elements that are not zero, so the
    GFLOP/s of the two storages compare as their times do.
    """

    workload: ClassVar[str] = "sparse_gemm"
    has_fixed_inputs: ClassVar[bool] = True

    dtype: Literal["float32", "float64"] = "float32"
    m: int
    n: int
    k: int
    sparsity: float = 0.9
    storage: Literal["csr", "dense"] = "csr"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 <= self.sparsity < 1 and 1 <= self.nonzeros < 2**31):
            raise ValueError(f"sparsity is from 0 to below 1, and leaves 1 to 2³¹ elements; {self.sparsity:g} does not")

    @property
    def dense_twin(self) -> Self | None:
        return replace(self, storage="dense") if self.storage == "csr" else None

    @property
    def nonzeros(self) -> int:
        return round(self.m * self.k * (1 - self.sparsity))

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.m, self.n, self.k

    @property
    def traits(self) -> list[str]:
        return [f"sparsity {self.sparsity:.15g}", self.storage]

    @property
    def flops(self) -> int:
        return 2 * self.nonzeros * self.n

    @property
    def inputs(self) -> tuple[Operand, ...]:
        csr = [((self.nonzeros,), self.dtype), ((self.nonzeros,), "int32"), ((self.m + 1,), "int32")]
        a = csr if self.storage == "csr" else [((self.m, self.k), self.dtype)]
        return Operand((self.k, self.n), self.dtype), *(Operand(shape, dtype, constant=True) for shape, dtype in a)

    @property
    def output(self) -> Operand:
        return Operand((self.m, self.n), self.dtype)

    @property
    def tolerance(self) -> float:
        # some rows have more nonzeros than the mean
        return product_tolerance(self.dtype, self._terms, self.n, leeway=2)

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        fill_randomly(inputs[0], rng)
        places = np.sort(rng.choice(self.m * self.k, self.nonzeros, replace=False, shuffle=False))
        values = np.empty(self.nonzeros, self.dtype)
        fill_randomly(values, rng)
        if self.storage == "dense":
            inputs[1].fill(0)
            inputs[1].reshape(-1)[places] = values
        else:
            inputs[1][:], inputs[2][:] = values, places % self.k
            inputs[3][:] = np.searchsorted(places, np.arange(self.m + 1) * self.k)

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        x = unit_vectors(rng, (self.n,), axis=0)
        column = decoded(inputs[0]) @ x
        if self.storage == "dense":
            expected = np.array([decoded(row) @ column for row in inputs[1]])
        else:
            rows = np.repeat(np.arange(self.m), np.diff(inputs[3]))
            expected = np.bincount(rows, inputs[1] * column[inputs[2]], self.m)
        typical = MEAN_SQUARE * sqrt(self._terms)
        return lambda output: float(np.abs(np.einsum("mn,n->m", output, x) - expected).max() / typical)

    @property
    def _terms(self) -> int:
        """The mean number of nonzeros in a row, rounded up."""
        return -(-self.nonzeros // self.m)
