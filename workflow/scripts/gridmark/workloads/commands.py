"""A test that a program runs and reports by itself. Nothing of it can be checked."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from gridmark.errors import Unavailable
from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import Array

SELF_REPORTED = "self-reported"
SECONDS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "microseconds": 1e-6}
SECONDS |= {"ns": 1e-9, "nanoseconds": 1e-9, "minutes": 60}


@dataclass(frozen=True, kw_only=True)
class Command(Case):
    workload: ClassVar[str] = "command"
    is_heavy: ClassVar[bool] = True

    dtype: Literal[""] = ""
    test: str
    placeholders: str = "{}"  # JSON

    # For the library in hand: its arguments filled in, or why they cannot be; and a digest of the files that they name.
    arguments: tuple[str, ...] = field(default=(), compare=False)
    lack: str = field(default="", compare=False)
    files: str = field(default="", compare=False)

    @property
    def origin(self) -> str:
        return self.files

    def require(self) -> None:
        if self.lack:
            raise Unavailable(self.lack)

    @property
    def sizes(self) -> tuple[int, ...]:
        return ()

    @property
    def traits(self) -> list[str]:
        return [self.test, *(f"{name}={value}" for name, value in json.loads(self.placeholders).items())]

    @property
    def flops(self) -> int:
        return 0

    @property
    def bytes_moved(self) -> int:
        return 0

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return ()

    @property
    def output(self) -> Operand:
        return Operand((1,), "float32")

    @property
    def tolerance(self) -> float:
        return 0

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        pass

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        return lambda output: 0


def cost_of(value: Any, better: str) -> Any:
    """What stands for a time in rounds and intervals. It is its own inverse."""
    return value if better == "lower" else 1 / value
