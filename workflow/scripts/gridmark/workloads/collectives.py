"""Communication between processes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Case, Operand, Unit
from gridmark.workloads.dtypes import Array, decoded, fill_randomly
from gridmark.workloads.operators import closeness, tolerance

MOST_RANKS = 64


@dataclass(frozen=True, kw_only=True)
class AllReduce(Case):
    """An in-place sum across ranks. Rank 0 holds the output; every other rank contributes its rank number."""

    workload: ClassVar[str] = "all_reduce"
    unit: ClassVar[Unit] = "GB/s"

    dtype: Literal["float32"] = "float32"
    size: int
    ranks: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= self.ranks <= MOST_RANKS:
            raise ValueError(f"all_reduce needs 2 to {MOST_RANKS} ranks, not {self.ranks}")

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.size,)

    @property
    def traits(self) -> list[str]:
        return [f"{self.ranks} ranks"]

    @property
    def flops(self) -> int:
        return (self.ranks - 1) * self.size

    @property
    def bytes_moved(self) -> int:
        """The buffer's size times the number of ranks, as DeepBench counts it."""
        return self.ranks * self.output.nbytes

    @property
    def accumulates(self) -> bool:
        return True

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return ()

    @property
    def output(self) -> Operand:
        return Operand(self.sizes, self.dtype)

    @property
    def tolerance(self) -> float:
        return tolerance(self.dtype, self.ranks)

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        pass

    def reset(self, output: Array) -> None:
        output[:] = np.resize(self._pattern(), self.size)

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        return closeness(decoded(self._pattern()) + sum(range(self.ranks)))

    def _pattern(self) -> Array:
        pattern = np.empty(min(self.size, 65_537), self.dtype)
        fill_randomly(pattern, np.random.default_rng(self.size))
        return pattern
