"""Memory that the measuring process shares with its workers, so that every library gets the same inputs."""

import mmap
import os
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from gridmark.machine import linux
from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import Array

PAGE = mmap.ALLOCATIONGRANULARITY
# Mappings are kept for later visits. Each takes one of the process's file descriptors.
MAPPINGS = 128


class Operands(NamedTuple):
    inputs: list[Array]  # of the timed calls
    decoys: list[Array]  # of other calls: the inputs, rotated by one element unless constant
    hard_inputs: list[Array]
    outputs: tuple[Array, Array]


class Arena:
    """A file in memory. It starts with room that all cases share, for two outputs and one set of hard inputs.

    Each case's own inputs follow. A copy of an input's last element stands just before it. Its decoy is then a view
    that starts one element earlier, and takes no memory.
    """

    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = linux.anonymous_file() if descriptor is None else descriptor
        self._mapped = lru_cache(MAPPINGS)(partial(linux.map_shared, self.descriptor))

    def reserve_shared(self, cases: Iterable[Case]) -> None:
        """Call this first."""
        self._grow(max((sum(_pages(operand.nbytes) for operand in _shared(case)) for case in cases), default=0))

    def reserve_inputs(self, case: Case) -> list[int]:
        """Returns the offset of each input."""
        return [self._grow(PAGE + operand.nbytes) for operand in case.inputs]

    def fill(self, case: Case, offsets: Sequence[int], fill: Callable[[list[Array]], None]) -> None:
        inputs, decoys, *_ = self.operands(case, offsets, writable=True)
        fill(inputs)
        for operand, array, decoy in zip(case.inputs, inputs, decoys, strict=True):
            if not operand.constant:
                decoy.flat[0] = array.flat[-1]

    def operands(self, case: Case, offsets: Sequence[int], writable: bool = False) -> Operands:
        """A worker's inputs are read-only: no library can change what the next one gets."""
        inputs, decoys, shared, start = [], [], [], 0
        for operand, offset in zip(case.inputs, offsets, strict=True):
            memory = self._mapped(offset, PAGE + operand.nbytes, writable)
            inputs.append(_view(memory, operand, PAGE))
            decoys.append(_view(memory, operand, PAGE - (0 if operand.constant else np.dtype(operand.dtype).itemsize)))
        for index, operand in enumerate(_shared(case)):
            memory = self._mapped(start, operand.nbytes, writable or index < 2)
            shared.append(_view(memory, operand, 0))
            start += _pages(operand.nbytes)
        return Operands(inputs, decoys, shared[2:], (shared[0], shared[1]))

    def close(self) -> None:
        self._mapped.cache_clear()
        os.close(self.descriptor)

    def _grow(self, nbytes: int) -> int:
        start = os.fstat(self.descriptor).st_size
        os.ftruncate(self.descriptor, start + _pages(nbytes))
        return start


def _shared(case: Case) -> list[Operand]:
    return [case.output, case.output, *(case.inputs if case.hard_passes else [])]


def _pages(nbytes: int) -> int:
    """The bytes of the whole pages that hold this many."""
    return -(-nbytes // PAGE) * PAGE


def _view(memory: mmap.mmap, operand: Operand, start: int) -> Array:
    return np.ndarray(operand.shape, operand.dtype, memory, start)
