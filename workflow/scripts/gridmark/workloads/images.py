"""Pooling and normalisation of a batch of images."""

from abc import abstractmethod
from dataclasses import dataclass
from math import prod
from typing import Any, ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Operand
from gridmark.workloads.dtypes import Array, decoded, encoded
from gridmark.workloads.operators import Operator
from gridmark.workloads.windows import Axis, channels_first, reaches, require_fit, setting_label, stored


@dataclass(frozen=True, kw_only=True)
class OnImages(Operator):
    scale: ClassVar[float] = 1

    n: int = 1
    c: int
    h: int
    w: int
    layout: Literal["nchw", "nhwc"] = "nchw"

    @abstractmethod
    def on_nchw(self, x: Array, *constants: Array) -> Array: ...

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.n, self.c, self.h, self.w

    @property
    def traits(self) -> list[str]:
        return ["nhwc" if self.layout == "nhwc" else ""]

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return (self.operand(*stored(self.layout, self.sizes), scale=self.scale),)

    @property
    def output(self) -> Operand:
        return self.operand(*stored(self.layout, self.sizes))

    def view(self, array: Any) -> Any:
        """A view of an input or the output in NCHW order."""
        return channels_first(self.layout, array)

    def parts(self, output: Array) -> list[Array]:
        return [self.view(output)]

    def compute(self, *inputs: Array) -> Array:
        result = self.on_nchw(self.view(inputs[0]), *inputs[1:])
        return result if self.layout == "nchw" else np.moveaxis(result, 1, -1)


@dataclass(frozen=True, kw_only=True)
class Pool(OnImages):
    family: ClassVar[str] = "pool"

    filter_h: int
    filter_w: int
    stride_h: int = 1
    stride_w: int = 1
    pad_h: int = 0
    pad_w: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_fit(self.axes)
        if any(2 * axis.before > axis.taps for axis in self.axes):
            raise ValueError("pooling pads by at most half of its filter")

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (
            Axis(self.h, self.filter_h, self.stride_h, 1, self.pad_h, self.pad_h),
            Axis(self.w, self.filter_w, self.stride_w, 1, self.pad_w, self.pad_w),
        )

    @property
    def traits(self) -> list[str]:
        _, taps, strides, _, pads, _ = zip(*self.axes, strict=True)
        return [
            setting_label("filter", taps),
            setting_label("stride", strides, 1),
            setting_label("pad", pads, 0),
            *super().traits,
        ]

    @property
    def terms(self) -> int:
        return self.filter_h * self.filter_w

    @property
    def flops(self) -> int:
        return self.terms * prod(self.output.shape)

    @property
    def output(self) -> Operand:
        return self.operand(*stored(self.layout, (self.n, self.c, *(axis.places for axis in self.axes))))

    @property
    def least_work(self) -> tuple[float, float]:
        return 0, self.output.nbytes  # a stride may skip most of the input

    def folded(self, x: Array, combine: np.ufunc, start: float) -> Array:
        """Reduce each window of `x` with `combine`, beginning from `start`."""
        result = np.full_like(x, start, shape=(*x.shape[:2], *(axis.places for axis in self.axes)))
        for places, elements in reaches(self.axes):
            combine(result[places], x[elements], out=result[places])
        return result


class MaxPool(Pool):
    workload = "max_pool"

    def on_nchw(self, x: Array, *constants: Array) -> Array:
        return self.folded(x, np.maximum, -np.inf)


class AveragePool(Pool):
    """Padding counts as zeros."""

    workload = "average_pool"

    def on_nchw(self, x: Array, *constants: Array) -> Array:
        return self.folded(x, np.add, 0) / self.terms


class BatchNorm(OnImages):
    """Batch normalisation in inference, with a given scale, shift, mean and variance for each channel."""

    workload = "batch_norm"
    EPSILON = 2**-5  # exact in every format

    @property
    def flops(self) -> int:
        return 2 * prod(self.sizes)

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return *super().inputs, *[self.operand(self.c, constant=True)] * 4

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        super().fill(inputs, rng)
        inputs[4][:] = encoded(np.abs(decoded(inputs[4])), inputs[4].dtype)

    def on_nchw(self, x: Array, *constants: Array) -> Array:
        scale, shift, mean, variance = (constant[:, None, None] for constant in constants)
        return np.asarray((x - mean) * (scale / np.sqrt(variance + self.EPSILON)) + shift)


@dataclass(frozen=True, kw_only=True)
class Lrn(OnImages):
    """x / (1 + ALPHA Σ x²)^BETA, summed over the channels within `radius`."""

    workload: ClassVar[str] = "lrn"
    scale: ClassVar[float] = 50  # large enough that the sum is not negligible next to the 1
    ALPHA: ClassVar[float] = 1e-4
    BETA: ClassVar[float] = 0.75

    radius: int = 2

    @property
    def terms(self) -> int:
        return 2 * self.radius + 1

    @property
    def traits(self) -> list[str]:
        return [f"radius {self.radius}", *super().traits]

    @property
    def flops(self) -> int:
        return (self.terms + 4) * prod(self.sizes)

    @property
    def mixes_hard_rows(self) -> bool:
        return False  # the usual algorithm keeps a running sum along the channels

    def on_nchw(self, x: Array, *constants: Array) -> Array:
        squares = np.moveaxis(x * x, 1, -1)
        sums = np.zeros_like(squares)
        for places, elements in reaches((Axis(self.c, self.terms, before=self.radius, after=self.radius),)):
            sums[places] += squares[elements]
        return np.asarray(x / (1 + self.ALPHA * np.moveaxis(sums, -1, 1)) ** self.BETA)
