"""Operators made of matrix products."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import ClassVar

import numpy as np

from gridmark.workloads.case import Operand, Unit
from gridmark.workloads.dtypes import Array, ProductDType
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.linear import Linear
from gridmark.workloads.operators import Operator, softmax


@dataclass(frozen=True, kw_only=True)
class FullyConnected(Linear):
    """x Wᵀ with no bias. Unlike in a GEMM, a library may pack the weights beforehand."""

    workload: ClassVar[str] = "fully_connected"

    dtype: ProductDType = "float32"
    batch: int = 1
    features: int
    outputs: int

    @cached_property
    def gemm(self) -> Gemm:
        return Gemm(m=self.batch, n=self.outputs, k=self.features, b_t=True, layout="row", dtype=self.dtype)

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.batch, self.features, self.outputs

    @property
    def traits(self) -> list[str]:
        return []

    @property
    def flops(self) -> int:
        return self.gemm.flops

    @property
    def inputs(self) -> tuple[Operand, ...]:
        x, weights = self.gemm.inputs
        return x._replace(shape=x.shape[1:]), weights._replace(shape=weights.shape[1:], constant=True)

    @property
    def output(self) -> Operand:
        return self.gemm.output._replace(shape=(self.batch, self.outputs))

    @property
    def tolerance(self) -> float:
        return self.gemm.tolerance

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        self.gemm.fill(inputs, rng)

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        error = self.gemm.reference([array[None] for array in inputs], rng)
        return lambda output: error(output[None])


@dataclass(frozen=True, kw_only=True)
class Attention(Operator):
    """softmax(Q Kᵀ / √head_size) V. With `causal`, query i sees the keys up to i.

    With fewer `kv_heads` than `heads`, each head of keys and values serves a group of consecutive query heads.
    """

    workload: ClassVar[str] = "attention"
    unit: ClassVar[Unit] = "GFLOP/s"

    batch: int = 1
    heads: int
    queries: int
    keys: int
    head_size: int
    causal: bool = False
    kv_heads: int = 0  # 0 for as many as `heads`

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.causal and self.queries != self.keys:
            raise ValueError("causal attention needs as many queries as keys")
        if self.kv_heads and self.heads % self.kv_heads:
            raise ValueError(f"kv_heads ({self.kv_heads}) must divide heads ({self.heads})")
        if self.kv_heads == self.heads:  # the same work as the default, so it gets the same id
            object.__setattr__(self, "kv_heads", 0)

    @property
    def group(self) -> int:
        """The number of query heads that share one head of keys and values."""
        return self.heads // (self.kv_heads or self.heads)

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.batch, self.heads, self.queries, self.keys, self.head_size

    @property
    def traits(self) -> list[str]:
        return ["causal" if self.causal else "", f"kv_heads {self.kv_heads}" if self.kv_heads else ""]

    @property
    def flops(self) -> int:
        pairs = self.keys * (self.keys + 1) // 2 if self.causal else self.queries * self.keys
        return 4 * self.batch * self.heads * pairs * self.head_size

    @property
    def terms(self) -> int:
        return self.keys + self.head_size

    @property
    def inputs(self) -> tuple[Operand, ...]:
        keys = self.operand(self.batch * self.heads // self.group, self.keys, self.head_size)
        return self.output, keys, keys

    @property
    def output(self) -> Operand:
        return self.operand(self.batch * self.heads, self.queries, self.head_size)

    def compute(self, *inputs: Array) -> Array:
        hidden = np.triu(np.full((self.queries, self.keys), -np.inf), 1) if self.causal else 0
        queries, keys, values = inputs
        heads = ((q, keys[head // self.group], values[head // self.group]) for head, q in enumerate(queries))
        return np.array([softmax(q @ k.T / sqrt(self.head_size) + hidden) @ v for q, k, v in heads])

    def _distinct(self, operand: Operand, array: Array) -> Array:
        """The queries repeat by whole groups, in step with their keys and values."""
        period = len(super()._distinct(operand, array))
        return array[: period * self.group if operand == self.output else period]


@dataclass(frozen=True, kw_only=True)
class OnSquares(Operator):
    """An expression of four square matrices a, b, c and d."""

    unit: ClassVar[Unit] = "GFLOP/s"
    is_by_row: ClassVar[bool] = False

    size: int

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.size,)

    @property
    def terms(self) -> int:
        return 4 * self.size

    @property
    def typical(self) -> float:
        return 1

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return self.operand(self.size, self.size, scale=1 / sqrt(self.size)), *[self.output] * 3

    @property
    def output(self) -> Operand:
        return self.operand(self.size, self.size)


class MatmulSum(OnSquares):
    workload = "matmul_sum"

    @property
    def flops(self) -> int:
        return 4 * self.size**3

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return super().inputs[:2] * 2

    def compute(self, *inputs: Array) -> Array:
        a, b, c, d = inputs
        return np.asarray(a @ b + c @ d)


class SineModel(OnSquares):
    """TensorStream's test model, in which p and q are scalars."""

    workload = "sine_model"

    @property
    def flops(self) -> int:
        return 6 * self.size**3

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return *super().inputs, *[self.operand(1)] * 2

    def compute(self, *inputs: Array) -> Array:
        a, b, c, d, p, q = inputs
        return np.asarray(np.cos(a @ (d + q)) - np.sin(a @ (b + p) + c) @ a)
