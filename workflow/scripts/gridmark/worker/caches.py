"""Emptying a device's caches, for cases that ask for a cold one."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from gridmark.adapter import Adapter, Call
from gridmark.base.errors import Unsupported

CPUS = Path("/sys/devices/system/cpu")
# Caches do not drop their oldest lines strictly in order, so one pass over their size would leave some.
EXCESS = 3
# Taken as this process starts: a library may later bind its main thread to one CPU.
OWN_CPUS = sorted(os.sched_getaffinity(0))


def evictor(adapter: Adapter) -> Call:
    if adapter.evict_caches:
        return adapter.evict_caches
    if adapter.target.kind != "cpu":
        raise Unsupported("the adapter has no evict_caches, which a cold cache on a GPU needs")
    return _cpu_evictor()


@cache
def _cpu_evictor() -> Call:
    """Each CPU reads junk of its own: as much as its private caches hold, and its share of the others."""
    shares = dict.fromkeys(OWN_CPUS, 0)
    users: dict[tuple[str, str, int], list[int]] = {}
    for cpu in OWN_CPUS:
        for size in CPUS.glob(f"cpu{cpu}/cache/index*/size"):
            sharers = size.with_name("shared_cpu_list").read_text()
            users.setdefault((size.parent.name, sharers, int(size.read_text().strip("K\n")) << 10), []).append(cpu)
    for (_, _, size_bytes), cpus in users.items():
        for cpu in cpus:
            shares[cpu] += EXCESS * size_bytes // len(cpus)
    if not all(shares.values()):
        raise Unsupported("Linux does not report this CPU's cache sizes, which a cold cache needs")
    junk = {cpu: np.ones(size_bytes // 8, np.int64) for cpu, size_bytes in shares.items()}

    def evict() -> None:
        allowed = os.sched_getaffinity(0)
        for cpu, array in junk.items():
            os.sched_setaffinity(0, [cpu])
            array.max()
        os.sched_setaffinity(0, allowed)

    return evict
