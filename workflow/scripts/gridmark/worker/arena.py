"""Memory that the measuring process shares with its workers, so that every library gets the same inputs."""

import ctypes
import mmap
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridmark.workloads.case import Array, Case, Operand


class Operands(NamedTuple):
    inputs: list[Array]  # of the timed calls
    decoys: list[Array]  # of the calls before them
    output: Array


def operands_of(case: Case) -> list[Operand]:
    return [*case.inputs, *case.inputs, case.output]


class Arena:
    """An anonymous file: it vanishes with its last process, however that ends."""

    def __init__(self, descriptor: int | None = None) -> None:
        # conda-forge's Python is built without os.memfd_create.
        self.descriptor: int = ctypes.CDLL(None).memfd_create(b"gridmark", 0) if descriptor is None else descriptor

    def reserve(self, case: Case) -> list[int]:
        """Make room for a case's operands, and return where each begins."""
        offsets, end = [], os.fstat(self.descriptor).st_size
        for operand in operands_of(case):
            offsets.append(end)
            end += -(-operand.nbytes // mmap.ALLOCATIONGRANULARITY) * mmap.ALLOCATIONGRANULARITY
        os.ftruncate(self.descriptor, end)
        return offsets

    def operands(self, case: Case, offsets: Sequence[int], fill: bool = False) -> Operands:
        """The inputs are read-only unless `fill` is set: no library can change what the next one gets."""
        *inputs, _ = zip(operands_of(case), offsets, strict=True)
        arrays = [self._map(operand, offset, fill) for operand, offset in inputs]
        return Operands(arrays[: len(case.inputs)], arrays[len(case.inputs) :], self.output(case, offsets))

    def output(self, case: Case, offsets: Sequence[int]) -> Array:
        return self._map(case.output, offsets[-1], True)

    def close(self) -> None:
        os.close(self.descriptor)

    def _map(self, operand: Operand, offset: int, writable: bool) -> Array:
        protection = mmap.PROT_READ | (mmap.PROT_WRITE if writable else 0)
        flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
        memory = mmap.mmap(self.descriptor, operand.nbytes, flags, protection, offset=offset)
        return np.frombuffer(memory, operand.dtype).reshape(operand.shape)
