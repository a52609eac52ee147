"""The workloads that find a device's limits: arithmetic, memory, transfers and launching."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Case, Operand, Unit
from gridmark.workloads.dtypes import CHUNK, DTYPES, Array, decoded, fill_randomly


@dataclass(frozen=True, kw_only=True)
class Elementwise(Case):
    """Each element of the output comes from one of the input."""

    dtype: Literal["float32", "float64"] = "float32"
    size: int

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.size,)

    @property
    def traits(self) -> list[str]:
        return []

    @property
    def flops(self) -> int:
        return 0

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return (Operand(self.sizes, self.dtype),)

    @property
    def output(self) -> Operand:
        return Operand(self.sizes, self.dtype)

    @property
    def tolerance(self) -> float:
        return 0

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        fill_randomly(inputs[0], rng)

    def expected(self, values: Array) -> Array:
        return values

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        def error(output: Array) -> float:
            chunks = (slice(start, start + CHUNK) for start in range(0, self.size, CHUNK))
            with np.errstate(all="ignore"):
                return float(np.max([np.abs(output[each] - self.expected(inputs[0][each])).max() for each in chunks]))

        return error


@dataclass(frozen=True, kw_only=True)
class Fma(Elementwise):
    """x = x·FACTOR + TERM, STEPS times over, in registers."""

    workload: ClassVar[str] = "fma"
    # x creeps towards 2, slowly enough that both its start and the last step still show.
    STEPS: ClassVar[int] = 4096
    FACTOR: ClassVar[float] = 1 - 2.0**-12
    TERM: ClassVar[float] = 2.0**-11

    @property
    def flops(self) -> int:
        return 2 * self.STEPS * self.size

    @property
    def tolerance(self) -> float:
        return 640 * DTYPES[self.dtype].rounding  # in float32, under half of one step

    def expected(self, values: Array) -> Array:
        limit = self.TERM / (1 - self.FACTOR)
        return limit + (decoded(values) - limit) * self.FACTOR**self.STEPS


@dataclass(frozen=True, kw_only=True)
class Copy(Elementwise):
    """From one buffer of the device to another."""

    workload: ClassVar[str] = "copy"
    unit: ClassVar[Unit] = "GB/s"


@dataclass(frozen=True, kw_only=True)
class Launch(Elementwise):
    """A kernel that copies so little that starting it is all the time."""

    workload: ClassVar[str] = "launch"
    unit: ClassVar[Unit] = "s"

    size: int = 1


@dataclass(frozen=True, kw_only=True)
class Transfer(Elementwise):
    """Between pinned host memory and a buffer of the device."""

    workload: ClassVar[str] = "transfer"
    unit: ClassVar[Unit] = "GB/s"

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
