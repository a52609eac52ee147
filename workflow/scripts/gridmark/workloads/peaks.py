"""The workloads that find a device's limits: arithmetic, memory, transfers and launching."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from gridmark.workloads.case import Operand, Unit
from gridmark.workloads.dtypes import DTYPES, Array
from gridmark.workloads.operators import Operator


@dataclass(frozen=True, kw_only=True)
class Peak(Operator):
    """Each element of the output comes from one of the input."""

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

    def compute(self, *inputs: Array) -> Array:
        return inputs[0]


@dataclass(frozen=True, kw_only=True)
class Fma(Peak):
    """x = x·FACTOR + TERM, STEPS times over, in registers."""

    workload: ClassVar[str] = "fma"
    unit: ClassVar[Unit] = "GFLOP/s"
    # x creeps towards 2, slowly enough that both its start and the last step still show.
    STEPS: ClassVar[int] = 4096
    FACTOR: ClassVar[float] = 1 - 2.0**-12
    TERM: ClassVar[float] = 2.0**-11

    @property
    def flops(self) -> int:
        return 2 * self.STEPS * self.size

    @property
    def tolerance(self) -> float:
        return 256 * DTYPES[self.dtype].rounding  # in float32, under half of one step

    def compute(self, *inputs: Array) -> Array:
        limit = self.TERM / (1 - self.FACTOR)
        return limit + (inputs[0] - limit) * self.FACTOR**self.STEPS


@dataclass(frozen=True, kw_only=True)
class Copy(Peak):
    """From one buffer of the device to another."""

    workload: ClassVar[str] = "copy"


@dataclass(frozen=True, kw_only=True)
class Launch(Peak):
    """A kernel that copies so little that starting it is all the time."""

    workload: ClassVar[str] = "launch"
    unit: ClassVar[Unit] = "s"

    size: int = 1


@dataclass(frozen=True, kw_only=True)
class Transfer(Peak):
    """Between pinned host memory and a buffer of the device."""

    workload: ClassVar[str] = "transfer"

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
