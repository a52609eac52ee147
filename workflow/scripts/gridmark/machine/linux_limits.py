"""What a process has been given of its machine: which kinds of core, and how much memory."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gridmark.machine import linux
from gridmark.machine.linux import _read

# The performance counters' folders of Intel's hybrid processors, which list the CPUs of each kind; and its strength.
HYBRID_KINDS = {"cpu_core": ("performance", 3), "cpu_atom": ("efficiency", 2), "cpu_lowpower": ("low-power", 1)}


class CoreKind(NamedTuple):
    name: str
    strength: int  # only orders the kinds of one processor


@cache
def kind_of(cpu: int) -> CoreKind:
    """By Intel's name or Arm's part number, and by the caches, which set AMD's dense and stacked cores apart."""
    caches = sorted(linux.caches_of(cpu))[-2:]
    sizes = " + ".join(f"{cache.nbytes >> 10} KiB" for cache in caches)
    for folder, (name, strength) in HYBRID_KINDS.items():
        if cpu in _listed(_read(linux.CPUS.parents[1] / folder / "cpus") or ""):
            return CoreKind(f"{name}, {sizes}", strength)
    if part := _read(linux.CPUS / f"cpu{cpu}/regs/identification/midr_el1"):
        return CoreKind(f"{part}, {sizes}", int(_read(linux.CPUS / f"cpu{cpu}/cpu_capacity") or 0))
    return CoreKind(sizes or "any", sum(cache.nbytes for cache in caches))


def governor_of(cpu: int) -> str | None:
    return _read(linux.CPUS / f"cpu{cpu}/cpufreq/scaling_governor")


def free_memory() -> Iterator[int]:
    """The bytes that each enclosing control group has left. Its cache of files is given up on demand, so is free."""
    for folder in linux._cgroups("memory"):
        if (limit := _read(folder / "memory.max") or _read(folder / "memory.limit_in_bytes") or "").isdigit():
            used = int(_read(folder / "memory.current") or _read(folder / "memory.usage_in_bytes") or 0)
            counts = dict(map(str.split, (_read(folder / "memory.stat") or "").splitlines()))
            names = ["active_file", "inactive_file", "slab_reclaimable"]
            cached = sum(int(counts.get(f"total_{name}", counts.get(name, 0))) for name in names)
            yield max(0, int(limit) - max(0, used - cached))


def _listed(cpus: str) -> list[int]:
    """From a list such as 0-3,8."""
    return [
        cpu for first, last in re.findall(r"(\d+)-?(\d*)", cpus) for cpu in range(int(first), int(last or first) + 1)
    ]
