"""Memory that the measuring process shares with its workers, so that every library gets the same inputs."""

import ctypes
import mmap
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import Array

PAGE = mmap.ALLOCATIONGRANULARITY


class Operands(NamedTuple):
    inputs: list[Array]  # of the timed calls
    decoys: list[Array]  # of the call before them: the inputs, rotated by one element unless constant
    output: Array


class Arena:
    """An anonymous file: it vanishes with its last process, however that ends.

    It starts with the one output that all cases share. Each input follows a page that ends with a copy of the
    input's last element, so that its decoy takes no memory.
    """

    def __init__(self, descriptor: int | None = None) -> None:
        # conda-forge's Python is built without os.memfd_create.
        self.descriptor: int = ctypes.CDLL(None).memfd_create(b"gridmark", 0) if descriptor is None else descriptor

    def grow(self, nbytes: int) -> int:
        """Returns where the new room begins. The first call makes room for the largest output."""
        start = os.fstat(self.descriptor).st_size
        os.ftruncate(self.descriptor, start + -(-nbytes // PAGE) * PAGE)
        return start

    def add_inputs(self, case: Case, fill: Callable[[list[Array]], None]) -> list[int]:
        offsets = [self.grow(PAGE + operand.nbytes) for operand in case.inputs]
        inputs, decoys = self._inputs(case, offsets, mmap.PROT_READ | mmap.PROT_WRITE)
        fill(inputs)
        for operand, array, decoy in zip(case.inputs, inputs, decoys, strict=True):
            if not operand.constant:
                decoy.flat[0] = array.flat[-1]
        return offsets

    def operands(self, case: Case, offsets: Sequence[int]) -> Operands:
        """The inputs are read-only: no library can change what the next one gets."""
        return Operands(*self._inputs(case, offsets, mmap.PROT_READ), self.output(case))

    def output(self, case: Case) -> Array:
        return _view(self._map(0, case.output.nbytes, mmap.PROT_READ | mmap.PROT_WRITE), case.output, 0)

    def close(self) -> None:
        os.close(self.descriptor)

    def _inputs(self, case: Case, offsets: Sequence[int], protection: int) -> tuple[list[Array], list[Array]]:
        inputs, decoys = [], []
        for operand, offset in zip(case.inputs, offsets, strict=True):
            memory = self._map(offset, PAGE + operand.nbytes, protection)
            inputs.append(_view(memory, operand, PAGE))
            decoys.append(_view(memory, operand, PAGE - (0 if operand.constant else np.dtype(operand.dtype).itemsize)))
        return inputs, decoys

    def _map(self, offset: int, nbytes: int, protection: int) -> mmap.mmap:
        return mmap.mmap(self.descriptor, nbytes, mmap.MAP_SHARED | mmap.MAP_POPULATE, protection, offset=offset)


def _view(memory: mmap.mmap, operand: Operand, start: int) -> Array:
    return np.ndarray(operand.shape, operand.dtype, memory, start)
