"""Workloads that find a device's limits: arithmetic, memory bandwidth, transfers and launch overhead."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Operand, Unit
from gridmark.workloads.dtypes import DTYPES, Array
from gridmark.workloads.operators import Operator


@dataclass(frozen=True, kw_only=True)
class Peak(Operator):
    """Each element of the output comes from one element of the input."""

    is_probe: ClassVar[bool] = True

    dtype: Literal["float32", "float64"] = "float32"
    size: int

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.size,)

    @property
    def flops(self) -> int:
        return 0

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return (self.output,)

    @property
    def output(self) -> Operand:
        return self.operand(self.size)

    @property
    def tolerance(self) -> float:
        return 0

    @property
    def hard_passes(self) -> int:
        return 0  # it probes the device, not a library

    def compute(self, *inputs: Array) -> Array:
        return inputs[0]


@dataclass(frozen=True, kw_only=True)
class Fma(Peak):
    """x = x·FACTOR + TERM, STEPS times over, in registers."""

    workload: ClassVar[str] = "fma"
    unit: ClassVar[Unit] = "GFLOP/s"
    # x converges to 2 so slowly that the result still depends on both the input and the last step.
    STEPS: ClassVar[int] = 4096
    FACTOR: ClassVar[float] = 1 - 2.0**-12
    TERM: ClassVar[float] = 2.0**-11

    @property
    def flops(self) -> int:
        return 2 * self.STEPS * self.size

    @property
    def tolerance(self) -> float:
        return 256 * DTYPES[self.dtype].rounding  # in float32, less than half the effect of one step

    def compute(self, *inputs: Array) -> Array:
        limit = self.TERM / (1 - self.FACTOR)
        return np.asarray(limit + (inputs[0] - limit) * self.FACTOR**self.STEPS)


@dataclass(frozen=True, kw_only=True)
class Copy(Peak):
    """A copy from one device buffer to another."""

    workload: ClassVar[str] = "copy"
    gives_memory_ceiling: ClassVar[bool] = True


@dataclass(frozen=True, kw_only=True)
class Launch(Peak):
    """A copy so small that its time is all launch overhead."""

    workload: ClassVar[str] = "launch"
    unit: ClassVar[Unit] = "s"
    has_ceiling: ClassVar[bool] = False

    size: int = 1


@dataclass(frozen=True, kw_only=True)
class Transfer(Peak):
    """A copy between pinned host memory and a device buffer."""

    workload: ClassVar[str] = "transfer"
    has_ceiling: ClassVar[bool] = False  # the bus limits it, not the device's memory

    direction: Literal["upload", "download"] = "upload"

    @property
    def traits(self) -> list[str]:
        return [self.direction]

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return (Operand(self.sizes, self.dtype, on_host=self.direction == "upload"),)

    @property
    def output(self) -> Operand:
        return Operand(self.sizes, self.dtype, on_host=self.direction == "download")

    @property
    def bytes_moved(self) -> int:
        return self.output.nbytes
