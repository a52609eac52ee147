"""Putting a library's busy threads on separate CPUs.

When a stopped worker goes on, Linux may wake all its threads on one CPU and leave them there for the whole visit.
Threads that spin while they wait for each other then take up to hundreds of times as long.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from threading import get_native_id
from time import perf_counter

from gridmark.machine import linux

# Linux takes about this long to see that a thread has become busy.
LOOK_BUSY_S = 0.13


def look_busy() -> None:
    """Some kernels start new threads on their starter's CPU unless that has been busy, to let other CPUs sleep.

    Binding cannot help a library that starts threads in each call, and once they take turns it never looks busy.
    """
    end = perf_counter() + LOOK_BUSY_S
    while perf_counter() < end:
        pass


class Threads:
    def __init__(self) -> None:
        self.busiest_first: list[int] = []

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Find out how much each thread works during a call."""
        before = linux.thread_seconds()
        yield
        used = {thread: seconds - before.get(thread, 0) for thread, seconds in linux.thread_seconds().items()}
        self.busiest_first = sorted(used, key=used.__getitem__, reverse=True)

    @contextmanager
    def spread(self, cpus: Sequence[int]) -> Iterator[None]:
        """Bind the threads to the CPUs in turn during a call. They stay there afterwards, although they are free.

        Threads that the library has bound itself are left alone.
        """
        free = [thread for thread in self.busiest_first if linux.cpus_of(thread) == set(cpus)]
        for thread, cpu in zip(free, cycle(cpus)):
            linux.bind(thread, [cpu])
        # This thread is running, so it has moved already. Any thread that it starts would inherit its binding.
        if get_native_id() in free:
            linux.bind(0, cpus)
        before = linux.threads()
        try:
            yield
        finally:
            for thread in {*free, *(linux.threads() - before)}:
                linux.bind(thread, cpus)
