"""The base class of operators with a direct float64 reference, and the comparison of an output with it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import prod, sqrt
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Case, Operand, Unit
from gridmark.workloads.dtypes import CHUNK, DTYPES, Array, decoded, fill_randomly
from gridmark.workloads.hard_inputs import (
    THINNED,
    TRANSFORMS,
    Judge,
    judge_against,
    judge_by_error,
    rounded_differently,
    thin_out,
    transform_lines,
    transform_of,
)

Floats = Literal["float32", "float64", "float16", "bfloat16"]
# Allowed error, in roundings: for approximations of exp, erf and the like; and for rounding the intermediate results of
# a 16-bit operator.
APPROXIMATION_ROUNDINGS, INTERMEDIATE_ROUNDINGS = 256, 8
# How many times the reference is repeated with its hard inputs rounded differently.
NEARBY_INPUTS = 3
# The RMS of fewer elements than this can be near zero by chance, so it counts as at least the second figure.
FEW_ELEMENTS, LEAST_TYPICAL = 16, 0.25


@dataclass(frozen=True, kw_only=True)
class Operator(Case):
    """An operator whose every output element is compared with `compute`.

    If each output row depends on one input row only (`is_by_row`), the inputs repeat after some rows. The reference
    then costs the same however large the case is.
    """

    unit: ClassVar[Unit] = "GB/s"
    is_by_row: ClassVar[bool] = True

    dtype: Floats = "float32"

    @abstractmethod
    def compute(self, *inputs: Array) -> Array:
        """The result in float64, from inputs in float64."""

    @property
    def traits(self) -> list[str]:
        return []

    @property
    def terms(self) -> int:
        """The number of terms in the longest sum."""
        return 1

    @property
    def typical(self) -> float | None:
        """The magnitude of a typical output element. None means the RMS of the reference, which needs many elements."""
        return None

    @property
    def tolerance(self) -> float:
        return tolerance(self.dtype, self.terms)

    def operand(self, *shape: int, scale: float = 1, constant: bool = False) -> Operand:
        return Operand(shape, DTYPES[self.dtype].inputs, scale=scale, constant=constant)

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        for operand, array in zip(self.inputs, inputs, strict=True):
            fill_randomly(self._distinct(operand, array), rng, operand.scale)
            self._repeat(operand, array)

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        return closeness(self.compute(*self._distinct_values(inputs)), self.typical)

    @property
    def least_work(self) -> tuple[float, float]:
        return super().least_work[0], self.bytes_moved if self.has_ceiling else 0

    @property
    def hard_passes(self) -> int:
        """Rows take all kinds of hard values at once, if there are enough of them."""
        return -(-len(TRANSFORMS) // prod(self.inputs[0].shape[:-1])) if self.mixes_hard_rows else 1

    @property
    def mixes_hard_rows(self) -> bool:
        """False if rounding errors carry from one row to the next, so that large values would swamp small ones."""
        return self.is_by_row

    def harden(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> None:
        first = self._distinct(self.inputs[0], inputs[0])
        if self.mixes_hard_rows:
            transform_lines(first.reshape(-1, first.shape[-1]), index, self.dtype, rng)
        else:
            thin_out(first, rng)
        self._repeat(self.inputs[0], inputs[0])

    def hard_reference(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> Judge:
        if not self.mixes_hard_rows:
            return judge_by_error(self.reference(inputs, rng), self.tolerance, THINNED)
        first, *others = self._distinct_values(inputs)
        rounding, lines = DTYPES[self.dtype].rounding, prod(first.shape[:-1])
        with np.errstate(over="ignore"):
            expected = self.compute(first, *others)
            nearby = [self.compute(rounded_differently(first, rounding, rng), *others) for _ in range(NEARBY_INPUTS)]

        def place(at: int) -> str:
            return f"a row of {transform_of(at * lines // expected.size, lines, index)}"

        return judge_against(expected, nearby, self.tolerance, self.typical or 1, place)

    def _distinct_values(self, inputs: list[Array]) -> list[Array]:
        return [decoded(self._distinct(operand, array)) for operand, array in zip(self.inputs, inputs, strict=True)]

    def _repeat(self, operand: Operand, array: Array) -> None:
        first = self._distinct(operand, array)
        for start in range(len(first), len(array), len(first)):
            array[start : start + len(first)] = first[: len(array) - start]

    def _distinct(self, operand: Operand, array: Array) -> Array:
        """The leading rows of an input, which the rest of it repeats."""
        if not self.is_by_row or operand.constant:
            return array
        # An odd period is not a multiple of a library's block size, so a misplaced row is still detected.
        widest = max(prod(other.shape[1:]) for other in self.inputs if not other.constant)
        fewest = len(TRANSFORMS) if len(self.inputs[0].shape) == 2 else 3
        return array[: max(fewest, CHUNK // widest) | 1]


def tolerance(dtype: str, terms: int) -> float:
    summing = DTYPES["float64" if dtype == "float64" else "float32"].rounding * (
        APPROXIMATION_ROUNDINGS + 5 * sqrt(terms)
    )
    return summing + (INTERMEDIATE_ROUNDINGS * DTYPES[dtype].rounding if dtype in ("float16", "bfloat16") else 0)


def closeness(expected: Array, typical: float | None = None) -> Callable[[Array], float]:
    """Return a function that gives an output's largest error, relative to |expected| plus a typical magnitude.

    If the output is longer than `expected`, that is repeated to fill it.
    """
    flat = expected.reshape(-1)
    rms = max(sqrt(flat @ flat / flat.size), LEAST_TYPICAL if flat.size < FEW_ELEMENTS else 0)
    weights = 1 / (np.abs(flat) + (typical or rms or 1))
    in_float32 = flat.astype(np.float32), weights.astype(np.float32)  # comparing in float32 is twice as fast

    def error(output: Array) -> float:
        is_float32, actual = output.dtype == np.float32, output.reshape(-1)
        target, weight = in_float32 if is_float32 else (flat, weights)
        extremes = []
        with np.errstate(all="ignore"):
            for start in range(0, flat.size, CHUNK):
                span = slice(start, start + CHUNK)
                for first in range(start, actual.size, flat.size):
                    chunk = actual[first : first + len(target[span])]
                    difference = (chunk if is_float32 else decoded(chunk)) - target[span][: len(chunk)]
                    difference *= weight[span][: len(chunk)]
                    extremes += [difference.max(), -difference.min()]
        return abs(float(np.max(extremes)))

    return error


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
