"""Convolution and deconvolution in one to three dimensions, and their gradients.

Three arrays take part: the image, the weights and the feature map ("map"). Each phase computes one of them from the
other two. A deconvolution swaps the roles of image and map.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import prod, sqrt
from typing import Any, ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Operand
from gridmark.workloads.dtypes import DTYPES, MEAN_SQUARE, AnyDType, Array, decoded, fill_randomly, unit_vectors
from gridmark.workloads.gemm import product_tolerance
from gridmark.workloads.linear import Linear
from gridmark.workloads.windows import Axis, channels_first, reaches, require_fit, setting_label, stored

Role = Literal["image", "weights", "map"]
SETTINGS = ("filter", "stride", "dilation", "pad", "extra")
# Winograd and FFT algorithms may have this many times the rounding error of a direct sum.
TRANSFORM_LEEWAY = 4


@dataclass(frozen=True, kw_only=True)
class Convolution(Linear):
    family: ClassVar[str] = "convolution"
    dimensions: ClassVar[str]
    is_transposed: ClassVar[bool] = False

    dtype: AnyDType = "float32"
    phase: Literal["forward", "backward_data", "backward_weights"] = "forward"
    layout: Literal["nchw", "nhwc"] = "nchw"
    n: int = 1
    c: int
    k: int
    groups: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.c % self.groups or self.k % self.groups:
            raise ValueError(f"groups ({self.groups}) must divide both c ({self.c}) and k ({self.k})")
        if self.dtype == "int8" and self.phase != "forward":
            raise ValueError("int8 goes only with `phase: forward`")
        if self.is_transposed and any(x >= s for x, s in zip(self.each("extra"), self.each("stride"), strict=True)):
            raise ValueError("a deconvolution's extra is less than its stride")
        require_fit(self.axes)

    def each(self, setting: str) -> tuple[int, ...]:
        """The value of a setting, such as "stride", in each spatial dimension."""
        return tuple(getattr(self, f"{setting}_{name}") for name in self.dimensions)

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        axes = []
        for length, taps, stride, dilation, pad, extra in zip(self.sizes[2:-1], *map(self.each, SETTINGS), strict=True):
            if self.is_transposed:
                length, extra = (length - 1) * stride + dilation * (taps - 1) + 1 - 2 * pad + extra, 0
            axes.append(Axis(length, taps, stride, dilation, pad, pad + extra))
        return tuple(axes)

    @property
    def shapes(self) -> dict[Role, tuple[int, ...]]:
        """The shape of each array with channels as the second axis, whatever the layout in memory."""
        channels, filters = (self.k, self.c) if self.is_transposed else (self.c, self.k)
        return {
            "image": (self.n, channels, *(axis.length for axis in self.axes)),
            "weights": (filters, channels // self.groups, *self.each("filter")),
            "map": (self.n, filters, *(axis.places for axis in self.axes)),
        }

    @property
    def roles(self) -> tuple[Role, Role, Role]:
        """The roles of the first input, the second input and the output."""
        x: Role = "map" if self.is_transposed else "image"
        y: Role = "image" if self.is_transposed else "map"
        if self.phase == "backward_weights":
            return x, y, "weights"
        return (x, "weights", y) if self.phase == "forward" else (y, "weights", x)

    def by_role(self, *arrays: Any) -> tuple[Any, Any, Any]:
        """Reorder the two inputs and the output as (image, weights, map)."""
        found = dict(zip(self.roles, arrays, strict=True))
        return found["image"], found["weights"], found["map"]

    def view(self, array: Any) -> Any:
        return channels_first(self.layout, array)

    def parts(self, output: Array) -> list[Array]:
        return [self.view(output)]

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.n, self.c, *(getattr(self, name) for name in self.dimensions), self.k

    @property
    def traits(self) -> list[str]:
        return [
            *(
                setting_label(name, self.each(name), usual)
                for name, usual in zip(SETTINGS, (None, 1, 1, 0, 0), strict=True)
            ),
            setting_label("groups", (self.groups,), 1),
            "nhwc" if self.layout == "nhwc" else "",
            "" if self.phase == "forward" else self.phase,
        ]

    @property
    def flops(self) -> int:
        return 2 * prod(self.shapes["map"]) * prod(self.shapes["weights"][1:])

    @property
    def least_work(self) -> tuple[float, float]:
        """With Winograd's or Fourier's transform, the work hardly grows with the size of the filter."""
        return self.flops / prod(self.each("filter")), 0

    @property
    def inputs(self) -> tuple[Operand, ...]:
        first, second = (stored(self.layout, self.shapes[role]) for role in self.roles[:2])
        dtype = DTYPES[self.dtype].inputs
        return Operand(first, dtype), Operand(second, dtype, constant=self.phase == "forward")

    @property
    def output(self) -> Operand:
        return Operand(stored(self.layout, self.shapes[self.roles[2]]), DTYPES[self.dtype].output)

    @property
    def tolerance(self) -> float:
        summed = self.shapes["weights"][0] // self.groups if self.roles[2] != "image" else self.shapes["weights"][1]
        return product_tolerance(self.dtype, self._terms, summed, TRANSFORM_LEEWAY)

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        for array in inputs:
            fill_randomly(array, rng, DTYPES[self.dtype].scale)
        if self.dtype == "int8":  # valid as unsigned too, as after a ReLU
            np.abs(inputs[0], out=inputs[0])

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        """Check a random weighted sum of each group's output channels, instead of every channel.

        Convolution is linear, so applying the same factors to one input gives the expected sum. The reference then
        costs only one channel per group.
        """
        computed, (filters, channels, *_) = self.roles[2], self.shapes["weights"]
        shape = (self.groups, 1, channels if computed == "image" else filters // self.groups)
        factors = unit_vectors(rng, shape, axis=2)
        image, weights, feature_map = self.by_role(*map(self.view, inputs), None)
        if computed == "weights":
            expected = sum(
                self._weights(x, factors @ self._grouped(y)) for x, y in zip(image, feature_map, strict=True)
            )
        else:
            taps = decoded(weights).reshape(self.groups, -1, channels, prod(self.each("filter")))
            if computed == "map":
                taps = np.einsum("gk,gkct->gtc", factors[:, 0], taps)
                expected = np.array([self._gathered(taps @ self._grouped(x)) for x in image])
            else:
                taps = np.einsum("gc,gkct->gtk", factors[:, 0], taps)
                expected = np.array([self._scattered(taps @ self._grouped(y)) for y in feature_map])
        typical = MEAN_SQUARE * DTYPES[self.dtype].scale ** 2 * sqrt(self._terms)

        def error(output: Array) -> float:
            arrays = self.view(output)[None] if computed == "weights" else self.view(output)
            with np.errstate(all="ignore"):
                summed = np.array([factors @ self._grouped(array) for array in arrays])
                return float(np.abs(summed.reshape(-1) - np.reshape(expected, -1)).max() / typical)

        return error

    @property
    def _terms(self) -> int:
        """The number of terms in the longest sum."""
        filters, channels, *taps = self.shapes["weights"]
        if self.roles[2] == "weights":
            return self.n * prod(axis.places for axis in self.axes)
        if self.roles[2] == "map":
            return channels * prod(taps)
        overlap = (axis.taps if axis.dilation > 1 else -(-axis.taps // axis.stride) for axis in self.axes)
        return filters // self.groups * prod(overlap)

    def _grouped(self, array: Array) -> Array:
        """The array in float64, shaped (group, channel, everything else)."""
        return decoded(array).reshape(self.groups, len(array) // self.groups, -1)

    def _gathered(self, by_tap: Array) -> Array:
        """Sum each tap's contribution, given per image element, into a feature map."""
        images = by_tap.reshape(self.groups, -1, *self.shapes["image"][2:])
        result = np.zeros((self.groups, *self.shapes["map"][2:]))
        for tap, (places, elements) in enumerate(reaches(self.axes)):
            result[places] += images[:, tap][elements]
        return result

    def _scattered(self, by_tap: Array) -> Array:
        """Sum each tap's contribution, given per map element, into an image."""
        maps = by_tap.reshape(self.groups, -1, *self.shapes["map"][2:])
        result = np.zeros((self.groups, *self.shapes["image"][2:]))
        for tap, (places, elements) in enumerate(reaches(self.axes)):
            result[elements] += maps[:, tap][places]
        return result

    def _weights(self, image: Array, one_map: Array) -> Array:
        """The gradient of the weights for one image, from a map with one channel per group."""
        maps = one_map.reshape(self.groups, *self.shapes["map"][2:])
        spread = np.zeros((self.groups, prod(self.each("filter")), *self.shapes["image"][2:]))
        for tap, (places, elements) in enumerate(reaches(self.axes)):
            spread[:, tap][elements] = maps[places]
        return np.asarray(self._grouped(image) @ spread.reshape(*spread.shape[:2], -1).mT)


@dataclass(frozen=True, kw_only=True)
class Conv1d(Convolution):
    workload: ClassVar[str] = "conv1d"
    dimensions: ClassVar[str] = "w"

    w: int
    filter_w: int
    stride_w: int = 1
    dilation_w: int = 1
    pad_w: int = 0
    extra_w: int = 0


@dataclass(frozen=True, kw_only=True)
class Conv2d(Conv1d):
    workload: ClassVar[str] = "conv2d"
    dimensions: ClassVar[str] = "hw"

    h: int
    filter_h: int
    stride_h: int = 1
    dilation_h: int = 1
    pad_h: int = 0
    extra_h: int = 0


@dataclass(frozen=True, kw_only=True)
class Conv3d(Conv2d):
    workload: ClassVar[str] = "conv3d"
    dimensions: ClassVar[str] = "dhw"

    d: int
    filter_d: int
    stride_d: int = 1
    dilation_d: int = 1
    pad_d: int = 0
    extra_d: int = 0


class Deconv1d(Conv1d):
    workload, is_transposed = "deconv1d", True


class Deconv2d(Conv2d):
    workload, is_transposed = "deconv2d", True


class Deconv3d(Conv3d):
    workload, is_transposed = "deconv3d", True
