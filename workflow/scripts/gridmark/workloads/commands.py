"""A test that an external program runs and times by itself. Its result cannot be verified."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from gridmark.base.errors import Unavailable
from gridmark.base.privacy import shareable
from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import Array


@dataclass(frozen=True, kw_only=True)
class Command(Case):
    workload: ClassVar[str] = "command"
    is_heavy: ClassVar[bool] = True
    is_self_reported: ClassVar[bool] = True

    dtype: Literal[""] = ""
    test: str
    placeholders: str = "{}"  # JSON

    # Set for each library: the program's arguments with placeholders filled in, the reason if that failed, and a digest
    # of the files that the arguments name.
    arguments: tuple[str, ...] = field(default=(), compare=False)
    lack: str = field(default="", compare=False)
    files: str = field(default="", compare=False)

    @cached_property
    def id(self) -> str:
        return super().id if self._shareable == self.placeholders else replace(self, placeholders=self._shareable).id

    @property
    def record(self) -> dict[str, Any]:
        return super().record | {"placeholders": self._shareable}

    @cached_property
    def _shareable(self) -> str:
        """The placeholders without secrets and home folders."""
        given = json.loads(self.placeholders)
        return self.placeholders if (clean := shareable(given)) == given else json.dumps(clean, sort_keys=True)

    @property
    def origin(self) -> str:
        return self.files if self._shareable == self.placeholders else f"{self.files} {self.placeholders}"

    def require(self) -> None:
        if self.lack:
            raise Unavailable(self.lack)

    @property
    def sizes(self) -> tuple[int, ...]:
        return ()

    @property
    def traits(self) -> list[str]:
        return [self.test, *(f"{name}={value}" for name, value in json.loads(self._shareable).items())]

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
