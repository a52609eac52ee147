"""Element-wise operators on matrices: activations, and the operators of TensorStream's benchmark."""

from collections.abc import Callable
from dataclasses import dataclass
from math import erf, sqrt
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Operand
from gridmark.workloads.dtypes import Array, decoded
from gridmark.workloads.operators import Operator, sigmoid


@dataclass(frozen=True, kw_only=True)
class OnMatrix(Operator):
    """An operator that, by default, reads one matrix and writes one of the same shape."""

    scale: ClassVar[float] = 1  # multiplies the random input
    operations: ClassVar[int] = 1  # FLOPs per element; a function such as exp counts as one

    rows: int
    columns: int

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.rows, self.columns

    @property
    def flops(self) -> int:
        return self.operations * self.rows * self.columns

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return (self.operand(*self.sizes, scale=self.scale),)

    @property
    def output(self) -> Operand:
        return self.operand(*self.sizes)


class Relu(OnMatrix):
    workload = "relu"

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(np.maximum(inputs[0], 0))


class Sigmoid(OnMatrix):
    workload, scale = "sigmoid", 2

    def compute(self, *inputs: Array) -> Array:
        return sigmoid(inputs[0])


class Tanh(OnMatrix):
    workload = "tanh"

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(np.tanh(inputs[0]))


class Gelu(OnMatrix):
    """Exact GELU, with erf. On these inputs the tanh approximation fails float32's tolerance."""

    workload, scale = "gelu", 2

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(inputs[0] * (1 + np.vectorize(erf)(inputs[0] / sqrt(2))) / 2)


class Minimum(OnMatrix):
    workload = "minimum"
    LIMIT = 0.75  # TensorStream uses 1, which would leave our inputs unchanged

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(np.minimum(inputs[0], self.LIMIT))


@dataclass(frozen=True, kw_only=True)
class Cube(OnMatrix):
    workload: ClassVar[str] = "cube"
    scale: ClassVar[float] = 9
    operations: ClassVar[int] = 2

    dtype: Literal["float32", "float64", "float16", "bfloat16", "int32"] = "float32"  # type: ignore[assignment]

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(inputs[0] * inputs[0] * inputs[0])


class BiasAdd(OnMatrix):
    workload = "bias_add"

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return *super().inputs, self.operand(self.columns, constant=True)

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(inputs[0] + inputs[1])


class AddN(OnMatrix):
    workload, operations = "add_n", 3

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return super().inputs * 4

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(sum(inputs))


class SigmoidProduct(OnMatrix):
    """sigmoid(a p) sigmoid(b q) + c, where p and q are scalars."""

    workload, operations = "sigmoid_product", 6

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return *super().inputs * 3, *[self.operand(1)] * 2

    def compute(self, *inputs: Array) -> Array:
        a, b, c, p, q = inputs
        return np.asarray(sigmoid(a * p) * sigmoid(b * q) + c)


class Index(OnMatrix):
    """Copies the first row. Returning a view would leave nothing to time."""

    workload, operations, is_by_row = "index", 0, False

    @property
    def output(self) -> Operand:
        return self.operand(self.columns)

    @property
    def bytes_moved(self) -> int:
        return 2 * self.output.nbytes

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(inputs[0][0])


class Split(OnMatrix):
    """Copies each quarter of the rows to a separate matrix. The output holds the four one after another."""

    workload, operations = "split", 0
    PARTS = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rows % self.PARTS:
            raise ValueError(f"split needs rows in a multiple of {self.PARTS}, not {self.rows}")

    @property
    def output(self) -> Operand:
        return self.operand(self.PARTS, self.rows // self.PARTS, self.columns)

    def parts(self, output: Array) -> list[Array]:
        return list(output)

    def compute(self, *inputs: Array) -> Array:
        return inputs[0]


class Dropout(OnMatrix):
    """Dropout. Drawing the random mask is part of the timed call."""

    workload = "dropout"
    KEEP = 0.8

    @property
    def hard_passes(self) -> int:
        return 0  # among zeros, a dropped element could not be told from a kept one

    def compute(self, *inputs: Array) -> Array:
        """The value of each element if it is kept."""
        return inputs[0] / self.KEEP

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        kept = self.compute(decoded(self._distinct(self.inputs[0], inputs[0])))
        count = self.rows * self.columns

        def error(output: Array) -> float:
            errors, dropped = [], 0
            for start in range(0, self.rows, len(kept)):
                found = decoded(output[start : start + len(kept)])
                is_dropped = found == 0
                dropped += int(np.count_nonzero(is_dropped))
                errors.append(np.abs(found / kept[: len(found)] + is_dropped - 1).max())
            excess = abs(dropped - (1 - self.KEEP) * count)
            # The number of dropped elements is binomial. Allow seven standard deviations.
            is_plausible = excess <= 3 + 7 * sqrt(count * self.KEEP * (1 - self.KEEP))
            return float(np.max([*errors, 0 if is_plausible else excess / count]))

        return error
