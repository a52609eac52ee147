"""The interface between gridmark and a library. A user's one-file adapter subclasses `Adapter`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gridmark.base.card_ids import CardId, index_of
from gridmark.base.errors import Unavailable, Unsupported
from gridmark.workloads import guards
from gridmark.workloads.case import Case
from gridmark.workloads.dtypes import Array

__all__ = [
    "Adapter",
    "Call",
    "Description",
    "DeviceTimer",
    "Returning",
    "Search",
    "Stepping",
    "Target",
    "Tuning",
    "Unavailable",
    "Unsupported",
]

Call = Callable[[], object]
# Makes so many calls and waits for them. Returns the seconds that the device took for all of them, by its own clock,
# or None if it had to wait for the host in between.
DeviceTimer = Callable[[int], float | None]
# Tuned parameters by section, as in {"float32": {"depth": 512}}.
Tuning = dict[str, dict[str, int]]
# Writing this many bytes empties any current GPU's caches. Drivers report only the size of the first level.
SWEEP_BYTES = 512 << 20


@dataclass(frozen=True)
class Target:
    """Where a library is asked to run."""

    kind: str  # cpu or gpu
    threads: int
    opencl_address: str | None = None  # the device within the worker's one OpenCL driver
    pci_bus: str | None = None  # a card's whole PCI address, such as 0000:3b:00.0. A MIG slice has none of its own
    uuid: str | None = None  # of the card or slice, as 32 hexadecimal digits
    runtime: str | None = None  # cuda or hip, if one of them offers the card

    def among(self, cards: Sequence[CardId]) -> int:
        """The index of the target's card in a library's list of cards."""
        if (index := index_of(CardId(self.uuid, self.pci_bus), cards)) is None:
            raise Unsupported(f"none of the library's {len(cards)} GPUs is this card")
        return index


@dataclass(frozen=True)
class Description:
    """What a library reports about itself. Leave out the fields that it cannot report."""

    version: str | None = None
    kernel: str | None = None  # the instruction set or code path that it chose
    driver: str | None = None
    threads: int | None = None
    kind: str = "cpu"  # of the device that it really runs on
    instructions: str | None = None  # the widest vectors that its kernel uses: none, SSE, AVX, AVX2 or AVX-512


class Returning(NamedTuple):
    """A call that returns its result instead of writing the output buffer. The last call's result is checked.

    The result is one buffer, or a sequence that starts with one for each of `case.parts`.
    """

    call: Call


class Consuming(NamedTuple):
    """A `Returning` call that uses up what `prepare` makes, as a backward pass does. Only for built-in adapters.

    `prepare` runs before each timed call, and is not timed. A call that nothing has prepared must do that itself.
    """

    call: Call
    prepare: Call


class Stepping(NamedTuple):
    """A call that changes the library's state, as a training step does. One step after `restart` is checked."""

    call: Call
    restart: Call
    result: Callable[[], Sequence[Any]]  # of the last step: a buffer for each of `case.parts`


class Search(NamedTuple):
    """Parameters for `gridmark tune` to try, and the cases to time them on."""

    section: str  # where the result is saved in the Tuning
    cases: list[Case]
    start: dict[str, int]
    # Each step lists alternative settings of one parameter, or of a few that only make sense together.
    steps: list[list[dict[str, int]]]


class Adapter:
    """Moves data, and turns a case into a call. The defaults suit libraries that work in host memory.

    A subclass has one method for each workload that it supports, named after it. The method takes the case,
    a buffer for each input and one for the output, and returns the call to time.
    """

    # Whether NumPy does some of the timed work, so that upgrading it can change the result.
    computes_with_numpy: ClassVar[bool] = True
    # The dtypes that the library really computes in on this device. A case in any other dtype is unsupported.
    dtypes: Collection[str] = ("float32", "float64")
    # Blocks until the device has finished. None if the timed call is synchronous.
    wait: Call | None = None
    # Files that belong in the key although the worker never loads them, such as a program that it starts.
    files: Sequence[str] = ()
    # Empties a GPU's caches and waits. On a CPU, gridmark empties them itself.
    evict_caches: Call | None = None

    def __init__(self, target: Target) -> None:
        self.target = target

    def describe(self) -> Description:
        return Description()

    def searches(self, dtype: str) -> list[Search]:
        """What `gridmark tune` should try. Later runs pass the best settings to the constructor as `tuning`."""
        return []

    def begin(self, case: Case) -> None:
        """Called before each visit to a case: for example to set a precision, or to free the last case's memory."""

    def device_timer(self, call: Call) -> DeviceTimer | None:
        """How to time a call by the device's own clock. Work that goes through CUDA or HIP needs no override."""
        return None

    def as_graph(self, call: Call) -> Call | None:
        """The call's kernels as one CUDA or HIP graph, for a call that has more of them than the driver can queue."""
        return None

    def pin(self, like: Array) -> Array:
        """Host memory that the device can reach directly, for the `transfer` workload."""
        raise Unsupported("the library transfers nothing on this device")

    def allocate(self, like: Array) -> Any:
        """A buffer for an array like this. Unless you override it, gridmark fills and reads the buffers itself."""
        return guards.guarded_array(like)

    def is_overrun(self, buffer: Any) -> bool:
        """Whether something has written just outside a buffer, as far as its allocation lets that be seen."""
        return guards.is_overrun(buffer)

    def upload(self, buffer: Any, array: Array) -> None:
        np.copyto(buffer, array)

    def download(self, buffer: Any, array: Array) -> None:
        np.copyto(array, buffer)
