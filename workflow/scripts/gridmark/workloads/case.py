"""What every workload provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import Field, dataclass, fields
from functools import cached_property
from math import prod
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from gridmark.workloads.dtypes import Array
from gridmark.workloads.hard_inputs import Judge

Unit = Literal["GFLOP/s", "GB/s", "items/s", "s"]


class Operand(NamedTuple):
    """A C-contiguous array that a case reads or writes."""

    shape: tuple[int, ...]
    dtype: str
    on_host: bool = False  # in host memory, not on the device
    constant: bool = False  # never changes between calls, so a library may pack it in advance
    scale: float = 1  # multiplies its random values

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * np.dtype(self.dtype).itemsize


@dataclass(frozen=True, kw_only=True)
class Case(ABC):
    """One workload with all its parameters set."""

    workload: ClassVar[str]
    family: ClassVar[str] = ""  # names an adapter method that serves several workloads
    unit: ClassVar[Unit] = "GFLOP/s"  # the unit of its speed; items/s counts the parameter `batch`
    is_heavy: ClassVar[bool] = False  # a visit takes far longer than that of a small kernel
    is_self_reported: ClassVar[bool] = False  # an external program times itself, so its output cannot be checked
    # Its inputs come from a file, or its time depends on their values. Other cases get new ones in each round.
    has_fixed_inputs: ClassVar[bool] = False
    # What other tools call our parameters. Used only to suggest the right name.
    aliases: ClassVar[Mapping[str, str]] = {}

    # Traits that analysis and figures read, so that they need not know any workload by name.
    is_scored: ClassVar[bool] = False  # its cases form one benchmark, which gets a single score
    is_slow_to_prepare: ClassVar[bool] = False  # loading and compiling get a figure even on a CPU
    grid_axes: ClassVar[tuple[str, str, str] | None] = None  # the winner map's parameters: rows, columns, panels
    has_ceiling: ClassVar[bool] = True  # the device's peak GFLOP/s or GB/s bounds its speed
    is_probe: ClassVar[bool] = False  # it exists only to find a limit of the device
    gives_memory_ceiling: ClassVar[bool] = False  # its best GB/s is taken as the memory's peak bandwidth
    baseline: ClassVar[str | None] = None  # the library that others are compared with, if the study names none

    dtype: str
    # Whether to wait for the device after each call, or once after many.
    mode: Literal["latency", "throughput"] = "latency"
    cache: Literal["warm", "cold"] = "warm"

    def __post_init__(self) -> None:
        """Raise ValueError if the parameters cannot go together."""
        if self.cache == "cold" and self.mode == "throughput":
            raise ValueError("a cold cache needs a wait after each call, so it cannot go with `mode: throughput`")

    @classmethod
    def parameters(cls) -> list["Field[Any]"]:
        """The fields that identify a case. The others (`compare=False`) hold local details, such as paths."""
        return [field for field in fields(cls) if field.compare]

    @classmethod
    def methods_note(cls, cases: Sequence[Self]) -> str:
        """A sentence about these measured cases for a paper's methods section, if they need one."""
        return ""

    @property
    def dense_twin(self) -> Self | None:
        """For a sparse case, the same work in dense storage. The summary shows its time as `dense_s`."""
        return None

    @property
    def record(self) -> dict[str, Any]:
        """The workload and its parameters, as they are stored."""
        return {"workload": self.workload} | {field.name: getattr(self, field.name) for field in self.parameters()}

    @property
    def message(self) -> dict[str, Any]:
        """All fields, to send to a worker. Unlike `record`, this may hold paths."""
        return {"workload": self.workload} | {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def id(self) -> str:
        """The workload and its non-default parameters. Adding a parameter with a default changes no id."""
        values = ((field, getattr(self, field.name)) for field in self.parameters())
        settings = [f"{field.name}={value}" for field, value in values if value != field.default]
        return " ".join([self.workload, *settings])

    @property
    def origin(self) -> str:
        """Identifies anything besides its parameters that the case depends on. It is part of the key."""
        return ""

    @property
    def provenance(self) -> dict[str, Any]:
        return {}

    def require(self) -> None:  # noqa: B027
        """Raise if the case cannot run at all, for example because its model failed to export."""

    def suits(self, dtypes: Collection[str]) -> bool:
        """Whether a library that computes in these dtypes may run the case."""
        return self.dtype in dtypes

    @property
    def least_error(self) -> float:
        """A lower bound on the error. Below it, the library must have used more precision than `dtype`."""
        return 0

    def decoys(self, rotated: list[Array]) -> list[Array]:
        """Inputs for the call before the timed ones, so that a stale output fails the check.

        `rotated` holds the real inputs, shifted by one element.
        """
        return rotated

    def varied(self, inputs: list[Array], attempt: int) -> list[Array]:
        """Inputs that no call has seen, and that take as long to compute with. Scaling keeps zeros and symmetry."""
        varying = [array for operand, array in zip(self.inputs, inputs, strict=True) if not operand.constant]
        has_floats = any(array.dtype.kind == "f" for array in varying)

        def changed(array: Array) -> Array:
            if array.dtype.kind == "f":
                return np.asarray(array * (1 - attempt / 256))
            return array if has_floats else np.roll(array, attempt + 1)

        return [
            array if operand.constant else changed(array) for operand, array in zip(self.inputs, inputs, strict=True)
        ]

    @property
    def least_work(self) -> tuple[float, float]:
        """The FLOPs and the bytes that any way to compute the case needs. They bound its speed on a device."""
        return (self.flops if self.has_ceiling and self.unit == "GFLOP/s" else 0), 0

    @cached_property
    def nbytes(self) -> int:
        return sum(operand.nbytes for operand in [*self.inputs, self.output])

    @property
    def bytes_moved(self) -> int:
        """The minimum number of bytes that one call must read and write."""
        return self.nbytes + (self.output.nbytes if self.accumulates else 0)

    @property
    def accumulates(self) -> bool:
        """Whether a call reads the output of the previous call."""
        return False

    def reset(self, output: Array) -> None:
        """Initialise the output before a checked call. The default sets all bits, which is NaN in any float."""
        output.view(np.uint8).fill(0xFF)

    def parts(self, output: Array) -> list[Array]:
        """Views of the output, shaped like the arrays that a library returns for this case."""
        return [output]

    @property
    def label(self) -> str:
        """A short name that is unique among the cases of this workload and dtype."""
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
        """The largest error that a correct result may have."""

    @abstractmethod
    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        """Write random values into arrays shaped as `self.inputs`."""

    @abstractmethod
    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        """Compute the reference in float64, and return a function that gives an output's error against it."""

    @property
    def hard_passes(self) -> int:
        """How many sets of hard inputs a library must get right. Each costs it one call, in its first visit."""
        return 0

    def harden(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> None:
        """Turn ordinary inputs into the hard ones of this pass, in place. Constant operands must stay as they are."""
        raise NotImplementedError

    def hard_reference(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> Judge:
        """Compute the reference for inputs that `harden` made, and return the judge of an output."""
        raise NotImplementedError
