"""Seeing what state the CPUs are in, from how long a few tiny tasks take.

A virtual machine's speed changes with what its host does, which the guest's kernel cannot see: the clock rises and
falls, another guest runs on the other half of a core, or two of our CPUs are moved onto one core or far apart.
"""

from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from gridmark.machine import linux

# Each CPU adds 0.2 ms to a reading, and the state of a few says enough about a large machine.
MOST_CPUS = 4
CACHE_LINES = 2048
# A core that has slept for a few milliseconds runs slower for a while, as if it were shared. This covers most.
WAKING_S = 1.4e-3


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

    def __init__(self) -> None:
        matrix, rng = np.ones((96, 96), np.float32), np.random.default_rng(0)
        self._tasks: list[Callable[[], object]] = [
            np.ones(8000).prod,
            partial(sum, list(range(300))),
            partial(np.matmul, matrix, matrix, matrix * 0),
        ]
        self._lines = np.ones((CACHE_LINES, 8))
        self._order, self._taken = 8 * rng.permutation(CACHE_LINES), np.empty(CACHE_LINES)

    def read(self, cpus: Sequence[int], calm_vector: float = 0) -> Reading:
        """A CPU whose `vector` is above this may only be waking up, and is given the time for that."""
        states, transfers, cpus = {}, [], cpus[:MOST_CPUS]
        with linux.bound_to(cpus[-1:]):
            for cpu in cpus:
                self._lines.fill(cpu)
                linux.bind(0, [cpu])
                transfers.append(self._transfer())
                awake = perf_counter() + WAKING_S
                while (state := self._state()).vector > calm_vector and perf_counter() < awake:
                    pass
                states[cpu] = state
        return Reading(states, min(transfers) if len(cpus) > 1 else None)

    def _state(self) -> CpuState:
        """A task's first run finds the caches cold."""
        clock_s, *others = (min(map(_seconds, [task] * 3)) for task in self._tasks)
        return CpuState(clock_s, *(seconds / clock_s for seconds in others))

    def _transfer(self) -> float:
        self._order.take(self._order, mode="clip")  # so that all but the lines themselves is in this CPU's caches
        self._taken.fill(0)
        take = partial(self._lines.take, self._order, out=self._taken, mode="clip")
        return _seconds(take) / _seconds(take)


def _seconds(task: Callable[[], object]) -> float:
    start = perf_counter()
    task()
    return perf_counter() - start
