"""Small scientific routines in idiomatic NumPy. `xp` is NumPy or any module with the same interface."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Operand, Unit
from gridmark.workloads.dtypes import Array
from gridmark.workloads.operators import Operator

ROUTINES: dict[str, Callable[[Any, Any], Any]] = {}


def routine(function: Callable[[Any, Any], Any]) -> None:
    """Register a routine. It takes `xp` and a square matrix with values in ±[0.5, 1], and returns one of that size."""
    ROUTINES[function.__name__] = function


def _laplacian(xp: Any, x: Any) -> Any:
    return sum(xp.roll(x, step, axis) for axis in (0, 1) for step in (-1, 1)) - 4 * x


@routine
def arc_distance(xp: Any, x: Any) -> Any:
    latitude, longitude = x[0], x[1]
    across = xp.cos(latitude[:, None]) * xp.cos(latitude) * xp.sin((longitude[:, None] - longitude) / 2) ** 2
    haversine = xp.sin((latitude[:, None] - latitude) / 2) ** 2 + across
    return 2 * xp.arctan2(xp.sqrt(haversine), xp.sqrt(1 - haversine))


@routine
def correlation(xp: Any, x: Any) -> Any:
    centred = x - x.mean(axis=0)
    unit = centred / xp.sqrt((centred**2).sum(axis=0))
    return unit.T @ unit


@routine
def gray_scott(xp: Any, x: Any) -> Any:
    u, v = abs(x), abs(x.T) / 4
    for _ in range(10):
        reaction = u * v * v
        u, v = (
            u + 0.16 * _laplacian(xp, u) - reaction + 0.035 * (1 - u),
            v + 0.08 * _laplacian(xp, v) + reaction - 0.1 * v,
        )
    return v


@routine
def harris(xp: Any, x: Any) -> Any:
    dy, dx = xp.gradient(x)
    xx, xy, yy = (product + _laplacian(xp, product) / 8 for product in (dx * dx, dx * dy, dy * dy))
    return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2


@routine
def log_sum_exp(xp: Any, x: Any) -> Any:
    shifted = x - x.max(axis=1, keepdims=True)
    return shifted - xp.log(xp.exp(shifted).sum(axis=1, keepdims=True))


@routine
def low_pass(xp: Any, x: Any) -> Any:
    spectrum = xp.fft.rfft2(x)
    return xp.fft.irfft2(spectrum * xp.linspace(1, 0, spectrum.shape[1], dtype=x.dtype), x.shape)


@routine
def normalise(xp: Any, x: Any) -> Any:
    return x / xp.sqrt(xp.einsum("ij,ij->i", x, x))[:, None]


@routine
def pairwise(xp: Any, x: Any) -> Any:
    points = x[:, :8]
    return xp.sqrt(((points[:, None] - points) ** 2).sum(axis=-1))


@routine
def quantiles(xp: Any, x: Any) -> Any:
    return xp.sort(x, axis=1)


@routine
def rosenbrock(xp: Any, x: Any) -> Any:
    return 100 * (xp.roll(x, 1, 1) - x**2) ** 2 + (1 - x) ** 2


@routine
def running_mean(xp: Any, x: Any) -> Any:
    return xp.cumsum(abs(x), axis=1) / xp.arange(1, len(x) + 1, dtype=x.dtype)


@routine
def solve(xp: Any, x: Any) -> Any:
    return xp.linalg.solve(x + len(x) * xp.eye(len(x), dtype=x.dtype), x.T)


@dataclass(frozen=True, kw_only=True)
class Routine(Operator):
    """The reference is the same routine in float64, on gridmark's own NumPy."""

    workload: ClassVar[str] = "routine"
    unit: ClassVar[Unit] = "s"
    is_by_row: ClassVar[bool] = False
    is_scored: ClassVar[bool] = True
    has_fixed_inputs: ClassVar[bool] = True

    dtype: Literal["float32", "float64"] = "float64"
    routine: Literal[tuple(ROUTINES)]  # type: ignore[valid-type]
    size: int = 512

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.size < 8:
            raise ValueError("a routine needs a size of at least 8")

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.size,)

    @property
    def traits(self) -> list[str]:
        return [self.routine]

    @property
    def label(self) -> str:
        return f"{self.variant} {self.size}"

    @property
    def flops(self) -> int:
        return 0

    @property
    def terms(self) -> int:
        return self.size

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return (self.output,)

    @property
    def output(self) -> Operand:
        return self.operand(self.size, self.size)

    @property
    def hard_passes(self) -> int:
        return 0  # some routines are defined only on the ordinary range

    def compute(self, *inputs: Array) -> Array:
        return np.asarray(ROUTINES[self.routine](np, *inputs))
