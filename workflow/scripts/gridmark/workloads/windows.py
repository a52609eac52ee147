"""A window that slides over an image, as in convolution and pooling."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple


class Axis(NamedTuple):
    length: int  # of the image
    taps: int  # the filter's length
    stride: int = 1
    dilation: int = 1
    before: int = 0  # padding at the start and the end
    after: int = 0

    @property
    def places(self) -> int:
        """The number of positions of the window, which is the output's length."""
        return (self.length + self.before + self.after - self.dilation * (self.taps - 1) - 1) // self.stride + 1

    @property
    def is_pointwise(self) -> bool:
        return self[1:] == (1, 1, self.dilation, 0, 0)

    def reach(self, tap: int) -> tuple[slice, slice]:
        """The output positions at which this tap lies inside the image, and the image elements that it covers there."""
        offset = tap * self.dilation - self.before
        first = max(0, -(offset // self.stride))
        end = max(first, min(self.places, (self.length - 1 - offset) // self.stride + 1))
        return slice(first, end), slice(first * self.stride + offset, end * self.stride + offset, self.stride)


def reaches(axes: tuple[Axis, ...]) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """For each tap in row-major order, yield indices into the spatial axes of the output and of the image."""
    for per_axis in product(*([axis.reach(tap) for tap in range(axis.taps)] for axis in axes)):
        places, elements = zip(*per_axis, strict=True)
        yield (..., *places), (..., *elements)


def require_fit(axes: tuple[Axis, ...]) -> None:
    if any(axis.places < 1 or axis.length < 1 for axis in axes):
        raise ValueError("the filter does not fit the padded image, so the output would be empty")


def stored(layout: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape in memory of an array whose second axis is its channels."""
    return shape if layout == "nchw" else (shape[0], *shape[2:], shape[1])


def channels_first(layout: str, array: Any) -> Any:
    """A view of a NumPy, CuPy or PyTorch array with channels as the second axis."""
    if layout == "nhwc":
        for axis in range(array.ndim - 1, 1, -1):
            array = array.swapaxes(axis, axis - 1)
    return array


def setting_label(name: str, values: tuple[int, ...], default: int | None = None) -> str:
    """A setting as a case's label shows it: "stride 2", "filter 3x5", or nothing for the default."""
    if set(values) == {default}:
        return ""
    shown = values[:1] if len(set(values)) == 1 else values
    return f"{name} {'x'.join(map(str, shown))}"
