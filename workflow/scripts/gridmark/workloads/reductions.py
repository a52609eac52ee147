"""Operators that run along the rows or columns of a matrix."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from gridmark.workloads.case import Operand
from gridmark.workloads.dtypes import MEAN_SQUARE, Array, decoded
from gridmark.workloads.elementwise import OnMatrix
from gridmark.workloads.hard_inputs import TRANSFORMS, Judge, judge_by_error, transform_lines
from gridmark.workloads.operators import softmax


class Summing(OnMatrix):
    @property
    def terms(self) -> int:
        return self.rows * self.columns // self.output.shape[0]

    @property
    def typical(self) -> float:
        return sqrt(MEAN_SQUARE * self.terms)


class Sum(Summing):
    workload, is_by_row = "sum", False

    @property
    def output(self) -> Operand:
        return self.operand(1)

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(inputs[0].sum())


class RowSum(Summing):
    workload = "row_sum"

    @property
    def output(self) -> Operand:
        return self.operand(self.rows)

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(inputs[0].sum(axis=1))


class BiasAddGrad(Summing):
    """The sum of each column."""

    workload, is_by_row = "bias_add_grad", False

    @property
    def output(self) -> Operand:
        return self.operand(self.columns)

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(inputs[0].sum(axis=0))


class Argmin(OnMatrix):
    """For each column, the index of a row that holds its minimum."""

    workload, is_by_row = "argmin", False

    @property
    def output(self) -> Operand:
        return Operand((self.columns,), "int64")

    @property
    def tolerance(self) -> float:
        return 0

    def compute(self, *inputs: Array) -> Array:
        """The minimum values. The check compares values, because libraries break ties differently."""
        return np.asarray(inputs[0].min(axis=0))

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        least = self.compute(decoded(inputs[0]))

        def error(output: Array) -> float:
            if output.min() < 0 or output.max() >= self.rows:
                return float("inf")
            return float((decoded(inputs[0][output, np.arange(self.columns)]) - least).max())

        return error

    @property
    def hard_passes(self) -> int:
        return -(-len(TRANSFORMS) // self.columns)

    def harden(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> None:
        transform_lines(inputs[0].T, index, self.dtype, rng)

    def hard_reference(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> Judge:
        words = "columns with ties, zeros, offsets or large values"
        return judge_by_error(self.reference(inputs, rng), self.tolerance, words)


class Softmax(OnMatrix):
    workload, scale, operations = "softmax", 2, 5

    @property
    def terms(self) -> int:
        return self.columns

    def compute(self, *inputs: Array) -> Array:
        return softmax(inputs[0])


class LayerNorm(OnMatrix):
    """Normalises each row, then applies a scale and a shift for each column."""

    workload, operations = "layer_norm", 7
    EPSILON = 2**-17  # exact in float32, the type that most libraries take it in

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.columns < 16:
            raise ValueError("layer_norm needs 16 columns or more; with fewer, rounding can swamp a row's variance")

    @property
    def terms(self) -> int:
        return self.columns

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return *super().inputs, *[self.operand(self.columns, constant=True)] * 2

    def compute(self, *inputs: Array) -> Array:
        x, scale, shift = inputs
        centred = x - x.mean(axis=1, keepdims=True)
        return np.asarray(centred / np.sqrt(x.var(axis=1, keepdims=True) + self.EPSILON) * scale + shift)
