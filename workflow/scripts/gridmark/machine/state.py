"""Seeing what state the CPUs are in, from how long a few tiny tasks take.

A virtual machine's speed changes with what its host does, which the guest's kernel cannot see: the clock rises and
falls, another guest runs on the other half of a core, or two of our CPUs are moved onto one core or far apart.
"""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from time import perf_counter
from typing import NamedTuple

import numpy as np

from gridmark.machine import linux

# Each CPU adds 0.2 ms to a reading, and the state of a few says enough about a large machine.
MOST_CPUS = 4
CACHE_LINES = 2048


class CpuState(NamedTuple):
    clock_s: float  # a chain of dependent multiplications, which only the clock can speed up or slow down
    # These two are in units of `clock_s`. They rise when another thread shares the core.
    scalar: float  # a loop of the interpreter
    vector: float  # a small matrix product


class Reading(NamedTuple):
    cpus: dict[int, CpuState]
    # Reading what another CPU has just written, over reading it again. About 1 if both are on one core.
    transfer: float | None


class StateProbe:
    """Use it while the workers are stopped, and with NumPy's BLAS on one thread."""

    def __init__(self, cpus: Sequence[int]) -> None:
        self.cpus = cpus[:MOST_CPUS]
        matrix, rng = np.ones((96, 96), np.float32), np.random.default_rng(0)
        self._tasks: list[tuple[Callable[[], object], int]] = [
            (np.ones(8000).prod, 3),
            (partial(sum, list(range(300))), 7),
            (partial(np.matmul, matrix, matrix, np.empty_like(matrix)), 5),
        ]
        self._lines = np.ones((CACHE_LINES, 8))
        self._order, self._taken = 8 * rng.permutation(CACHE_LINES), np.empty(CACHE_LINES)

    def read(self) -> Reading:
        states, transfers = {}, []
        with linux.bound_to(self.cpus[-1:]):
            for cpu in self.cpus:
                self._lines.fill(cpu)
                linux.bind(0, [cpu])
                transfers.append(self._transfer())
                clock_s, *others = (median(map(_seconds, [task] * times)) for task, times in self._tasks)
                states[cpu] = CpuState(clock_s, *(seconds / clock_s for seconds in others))
        return Reading(states, min(transfers) if len(self.cpus) > 1 else None)

    def _transfer(self) -> float:
        self._order.take(self._order, mode="clip")  # so that all but the lines themselves is in this CPU's caches
        self._taken.fill(0)
        take = partial(self._lines.take, self._order, out=self._taken, mode="clip")
        return _seconds(take) / _seconds(take)


def _seconds(task: Callable[[], object]) -> float:
    start = perf_counter()
    task()
    return perf_counter() - start
