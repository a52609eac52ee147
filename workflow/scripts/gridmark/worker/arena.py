"""Memory that the measuring process shares with its workers, so that every library gets the same inputs."""

import mmap
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gridmark.machine import linux
from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import Array

PAGE = mmap.ALLOCATIONGRANULARITY


class Operands(NamedTuple):
    inputs: list[Array]  # of the timed calls
    decoys: list[Array]  # of the call before them: the inputs, rotated by one element unless constant
    output: Array


class Arena:
    """A file in memory that holds one output, which all cases share, and then each case's inputs.

    A copy of an input's last element stands just before it. Its decoy is then a view that starts one element
    earlier, and takes no memory.
    """

    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = linux.anonymous_file() if descriptor is None else descriptor

    def grow(self, nbytes: int) -> int:
        """Add room, and return its offset. The first call must make room for the largest output."""
        start = os.fstat(self.descriptor).st_size
        os.ftruncate(self.descriptor, start + -(-nbytes // PAGE) * PAGE)
        return start

    def add_inputs(self, case: Case, fill: Callable[[list[Array]], None]) -> list[int]:
        offsets = [self.grow(PAGE + operand.nbytes) for operand in case.inputs]
        inputs, decoys = self._inputs(case, offsets, writable=True)
        fill(inputs)
        for operand, array, decoy in zip(case.inputs, inputs, decoys, strict=True):
            if not operand.constant:
                decoy.flat[0] = array.flat[-1]
        return offsets

    def operands(self, case: Case, offsets: Sequence[int]) -> Operands:
        """The inputs are read-only: no library can change what the next one gets."""
        return Operands(*self._inputs(case, offsets, writable=False), self.output(case))

    def output(self, case: Case) -> Array:
        return _view(linux.map_shared(self.descriptor, 0, case.output.nbytes, writable=True), case.output, 0)

    def close(self) -> None:
        os.close(self.descriptor)

    def _inputs(self, case: Case, offsets: Sequence[int], writable: bool) -> tuple[list[Array], list[Array]]:
        inputs, decoys = [], []
        for operand, offset in zip(case.inputs, offsets, strict=True):
            memory = linux.map_shared(self.descriptor, offset, PAGE + operand.nbytes, writable)
            inputs.append(_view(memory, operand, PAGE))
            decoys.append(_view(memory, operand, PAGE - (0 if operand.constant else np.dtype(operand.dtype).itemsize)))
        return inputs, decoys


def _view(memory: mmap.mmap, operand: Operand, start: int) -> Array:
    return np.ndarray(operand.shape, operand.dtype, memory, start)
