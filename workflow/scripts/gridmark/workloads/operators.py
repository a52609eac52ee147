"""What the operators with a plain float64 reference share, and how an output is compared with one."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import prod, sqrt
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Case, Operand, Unit
from gridmark.workloads.dtypes import CHUNK, DTYPES, Array, decoded, fill_randomly

Floats = Literal["float32", "float64", "float16", "bfloat16"]
# Roundings that a library may lose to its approximations of exp, erf and the like; and in a short format, to
# rounding between the steps of an operator.
APPROXIMATING, SHORT_STEPS = 256, 8


@dataclass(frozen=True, kw_only=True)
class Operator(Case):
    """Where each row of the output comes from one row of the inputs, the inputs repeat after some rows.

    The reference then costs the same however large the case is, and every element is still compared.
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
        """The length of the longest sum."""
        return 1

    @property
    def typical(self) -> float | None:
        """The size of an element of the output, if there may be too few of them to tell."""
        return None

    @property
    def tolerance(self) -> float:
        return tolerance(self.dtype, self.terms)

    def operand(self, *shape: int, scale: float = 1, constant: bool = False) -> Operand:
        return Operand(shape, DTYPES[self.dtype].inputs, scale=scale, constant=constant)

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        for operand, array in zip(self.inputs, inputs, strict=True):
            first = self._distinct(operand, array)
            fill_randomly(first, rng, operand.scale)
            for start in range(len(first), len(array), len(first)):
                array[start : start + len(first)] = first[: len(array) - start]

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        distinct = (decoded(self._distinct(*each)) for each in zip(self.inputs, inputs, strict=True))
        return closeness(self.compute(*distinct), self.typical)

    def _distinct(self, operand: Operand, array: Array) -> Array:
        if not self.is_by_row or operand.constant:
            return array
        # An odd period is no multiple of a library's blocks, so a row that lands in the wrong place still shows.
        widest = max(prod(each.shape[1:]) for each in self.inputs if not each.constant)
        return array[: max(3, CHUNK // widest) | 1]


def tolerance(dtype: str, terms: int) -> float:
    summing = DTYPES["float64" if dtype == "float64" else "float32"].rounding * (APPROXIMATING + 5 * sqrt(terms))
    return summing + (SHORT_STEPS * DTYPES[dtype].rounding if dtype in ("float16", "bfloat16") else 0)


def closeness(expected: Array, typical: float | None = None) -> Callable[[Array], float]:
    """`expected` repeats to fill the output. A difference is taken over the element's size plus a typical one."""
    flat = expected.reshape(-1)
    weights = 1 / (np.abs(flat) + (typical or sqrt(flat @ flat / flat.size) or 1))
    in_single = flat.astype(np.float32), weights.astype(np.float32)  # twice as quick to compare with

    def error(output: Array) -> float:
        is_single, found = output.dtype == np.float32, output.reshape(-1)
        wanted, weight = in_single if is_single else (flat, weights)
        extremes = []
        with np.errstate(all="ignore"):
            for start in range(0, flat.size, CHUNK):
                own = slice(start, start + CHUNK)
                for first in range(start, found.size, flat.size):
                    chunk = found[first : first + len(wanted[own])]
                    difference = (chunk if is_single else decoded(chunk)) - wanted[own][: len(chunk)]
                    difference *= weight[own][: len(chunk)]
                    extremes += [difference.max(), -difference.min()]
        return abs(float(np.max(extremes)))

    return error


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
