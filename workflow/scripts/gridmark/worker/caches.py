"""Emptying a device's caches, for cases that ask for a cold one."""

from functools import cache

import numpy as np

from gridmark.adapter import Adapter, Call
from gridmark.base.errors import Unsupported
from gridmark.machine import linux

# Caches do not drop their oldest lines strictly in order, so we read this many times their size.
EXCESS = 3


def evictor(adapter: Adapter, cpus: tuple[int, ...]) -> Call:
    if adapter.evict_caches:
        return adapter.evict_caches
    if adapter.target.kind != "cpu":
        raise Unsupported("the adapter has no evict_caches, which a cold cache on a GPU needs")
    return _cpu_evictor(cpus)


@cache
def _cpu_evictor(cpus: tuple[int, ...]) -> Call:
    """Each CPU reads an array of its own, sized for its private caches and its share of the others."""
    users: dict[linux.Cache, list[int]] = {}
    for cpu in cpus:
        for cpu_cache in linux.caches_of(cpu):
            users.setdefault(cpu_cache, []).append(cpu)
    nbytes = dict.fromkeys(cpus, 0)
    for cpu_cache, sharers in users.items():
        for cpu in sharers:
            nbytes[cpu] += EXCESS * cpu_cache.nbytes // len(sharers)
    if not all(nbytes.values()):
        raise Unsupported("Linux does not report this CPU's cache sizes, which a cold cache needs")
    fillers = {cpu: np.ones(size // 8, np.int64) for cpu, size in nbytes.items()}

    def evict() -> None:
        for cpu, filler in fillers.items():
            with linux.bound_to([cpu]):
                filler.max()

    return evict
