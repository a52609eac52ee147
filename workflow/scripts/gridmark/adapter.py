"""The interface between gridmark and a library. A user's one-file adapter subclasses `Adapter`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gridmark.errors import Unavailable, Unsupported
from gridmark.workloads.case import Array

__all__ = ["Adapter", "Call", "Description", "Target", "Unavailable", "Unsupported"]

Call = Callable[[], object]
# Bytes. An array that starts inside a cache line makes wide vector loads slower, by the allocator's whim.
ALIGNMENT = 64


@dataclass(frozen=True)
class Target:
    """Where a library is asked to run."""

    kind: str  # cpu or gpu
    threads: int
    opencl_address: str | None = None  # the device within the worker's one OpenCL driver


@dataclass(frozen=True)
class Description:
    """What a library says of itself. Leave out what it cannot tell."""

    version: str | None = None
    kernel: str | None = None  # the instruction set or code path that it chose
    driver: str | None = None
    threads: int | None = None
    kind: str = "cpu"  # of the device that it really runs on


class Adapter:
    """Moves data, and turns a case into a call. As it stands it serves libraries that work in host memory.

    A subclass has one method for each workload that it supports, named after it. The method takes the case,
    a buffer for each input and one for the output, and returns the call to time.
    """

    # Whether NumPy does some of the timed work, so that upgrading it can change the result.
    computes_with_numpy: ClassVar[bool] = True
    # Blocks until the device has finished. None where the call itself does.
    wait: Call | None = None
    # Empties a GPU's caches and waits. gridmark empties a CPU's itself.
    evict_caches: Call | None = None

    def __init__(self, target: Target) -> None:
        self.target = target

    def describe(self) -> Description:
        return Description()

    def allocate(self, like: Array) -> Any:
        raw = np.empty(like.nbytes + ALIGNMENT, np.uint8)
        start = -raw.ctypes.data % ALIGNMENT
        return raw[start : start + like.nbytes].view(like.dtype).reshape(like.shape)

    def upload(self, buffer: Any, array: Array) -> None:
        np.copyto(buffer, array)

    def download(self, buffer: Any, array: Array) -> None:
        np.copyto(array, buffer)
