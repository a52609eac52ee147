"""What every workload provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, fields
from functools import cached_property
from math import prod
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from gridmark.workloads.dtypes import Array

Unit = Literal["GFLOP/s", "GB/s", "items/s", "s"]


class Operand(NamedTuple):
    """A C-contiguous array that a case reads or writes."""

    shape: tuple[int, ...]
    dtype: str
    on_host: bool = False  # and not on the device
    constant: bool = False  # it never changes, so a library may pack it beforehand
    scale: float = 1  # of its random values

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * np.dtype(self.dtype).itemsize


@dataclass(frozen=True, kw_only=True)
class Case(ABC):
    """One workload with all its parameters set."""

    workload: ClassVar[str]
    family: ClassVar[str] = ""  # the name of an adapter's method that serves several workloads
    unit: ClassVar[Unit] = "GFLOP/s"  # in which people read its speed
    is_heavy: ClassVar[bool] = False  # whether a visit takes far longer than a short one
    is_self_reported: ClassVar[bool] = False  # whether a program times itself, so that nothing can be checked
    # What other tools call our parameters. Used only to suggest the right name.
    aliases: ClassVar[Mapping[str, str]] = {}

    dtype: str
    # Whether to wait for the device after each call, or once after many.
    mode: Literal["latency", "throughput"] = "latency"
    cache: Literal["warm", "cold"] = "warm"

    def __post_init__(self) -> None:
        """Raises a ValueError for parameters that cannot go together."""
        if self.cache == "cold" and self.mode == "throughput":
            raise ValueError("a cold cache needs a wait after each call, so it cannot go with `mode: throughput`")

    @classmethod
    def parameters(cls) -> list["Field[Any]"]:
        return [each for each in fields(cls) if each.compare]

    @property
    def record(self) -> dict[str, Any]:
        return {"workload": self.workload} | {each.name: getattr(self, each.name) for each in self.parameters()}

    @property
    def message(self) -> dict[str, Any]:
        """For a worker. Unlike the record, it may hold paths."""
        return {"workload": self.workload} | {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def id(self) -> str:
        """Leaves out defaults, so that a case stays itself when its workload gains a parameter."""
        values = ((each, getattr(self, each.name)) for each in self.parameters())
        return " ".join([self.workload, *(f"{f.name}={value}" for f, value in values if value != f.default)])

    @property
    def origin(self) -> str:
        """Stands for whatever else it is made from, in its key."""
        return ""

    @property
    def provenance(self) -> dict[str, Any]:
        return {}

    def require(self) -> None:  # noqa: B027
        """Raises the failure that is known before any visit."""

    @property
    def least_error(self) -> float:
        """A smaller error shows that a library has computed in a longer format."""
        return 0

    def decoys(self, rotated: list[Array]) -> list[Array]:
        """The inputs of the call before the timed ones."""
        return rotated

    @cached_property
    def nbytes(self) -> int:
        return sum(operand.nbytes for operand in [*self.inputs, self.output])

    @property
    def bytes_moved(self) -> int:
        """The least that one call must read and write."""
        return self.nbytes + (self.output.nbytes if self.accumulates else 0)

    @property
    def accumulates(self) -> bool:
        """Whether a call reads the output that the call before it left."""
        return False

    def reset(self, output: Array) -> None:
        """Write what the output holds before a call that is checked. With all bits set, any float is NaN."""
        output.view(np.uint8).fill(0xFF)

    def parts(self, output: Array) -> list[Array]:
        """Views of the output, shaped like the arrays that a library returns for this case."""
        return [output]

    @property
    def label(self) -> str:
        """Tells this case from the others of its workload and dtype."""
        return f"{'x'.join(map(str, self.sizes))} {self.variant}".strip()

    @property
    def variant(self) -> str:
        """The part of the label that is not `sizes`. Figures join only cases of one variant by a line."""
        timing = ["throughput" if self.mode == "throughput" else "", "cold" if self.cache == "cold" else ""]
        return " ".join(filter(None, [*self.traits, *timing]))

    @property
    @abstractmethod
    def sizes(self) -> tuple[int, ...]:
        """The parameters that set the amount of work."""

    @property
    @abstractmethod
    def traits(self) -> list[str]:
        """A word or two for each other parameter of the workload; an empty string for a default."""

    @property
    @abstractmethod
    def flops(self) -> int: ...

    @property
    @abstractmethod
    def inputs(self) -> tuple[Operand, ...]: ...

    @property
    @abstractmethod
    def output(self) -> Operand: ...

    @property
    @abstractmethod
    def tolerance(self) -> float:
        """The largest error of a right result."""

    @abstractmethod
    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        """Write random values into arrays shaped as `self.inputs`."""

    @abstractmethod
    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        """Compute in float64 what is needed to judge an output, and return the function that gives its error."""
