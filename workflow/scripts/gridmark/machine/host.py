"""The processor and memory, and how much of them this process may use."""

import math
import platform
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import psutil

from gridmark.base.errors import InputError
from gridmark.machine import linux, linux_limits

# The flags that decide which kernels a library picks. Most others come and go with the OS and microcode.
VECTOR_FLAGS = re.compile(r"sse4_\d|avx.*|amx.*|fma|f16c|asimd.*|sve.*|sme2?|bf16|i8mm")


def require_linux() -> None:
    if not linux.IS_LINUX:
        raise InputError("gridmark measures on Linux only; `snakemake figures` works on stored results anywhere")


@cache
def hardware() -> dict[str, Any]:
    """The facts that identify this system. Two nodes of one kind give the same answer."""
    require_linux()
    facts = linux.cpu_facts()
    return {
        "cpu": facts.get("Model name") or facts["Architecture"],
        "architecture": facts["Architecture"],
        "model": [facts.get(name) for name in ["Vendor ID", "CPU family", "Model"]],
        "instruction_sets": sorted(filter(VECTOR_FLAGS.fullmatch, facts.get("Flags", "").split())),
        "logical_cpus": int(facts["CPU(s)"]),
        "memory_gib": nominal_gib(psutil.virtual_memory().total),
    }


def nominal_gib(reported_bytes: int) -> float:
    """Round up to the installed memory. Firmware and the kernel keep a few percent, which differs between boots."""
    step = 2 ** (math.floor(math.log2(reported_bytes)) - 2)
    return float(math.ceil(reported_bytes / step) * step / 2**30)


def software(cpus: Sequence[int]) -> dict[str, Any]:
    """What may differ between two runs on these CPUs of one system."""
    return {"os": platform.platform(), "governor": linux_limits.governor_of(cpus[0]), "cores": cores_among(cpus)}


def cores_among(cpus: Sequence[int]) -> dict[str, int]:
    """How many cores of each kind these CPUs are on. Two threads of one core are not two cores."""
    kinds = {linux.core_of(cpu): linux_limits.kind_of(cpu).name for cpu in cpus}
    return dict(sorted(Counter(kinds.values()).items()))


def usable_cpus() -> list[int]:
    """The CPUs that this process may run on: one of each core first, the strongest leading, then their siblings."""
    require_linux()
    cores: dict[str, list[int]] = {}
    for cpu in linux.allowed_cpus():
        cores.setdefault(linux.core_of(cpu), []).append(cpu)
    ranked = sorted(
        (rank, -linux_limits.kind_of(cpu).strength, cpu)
        for siblings in cores.values()
        for rank, cpu in enumerate(siblings)
    )
    # With more threads than a container's quota, we would measure them while they are throttled.
    count = min([len(ranked), *(max(1, int(quota)) for quota in linux.cpu_quotas())])
    return [cpu for *_, cpu in ranked[:count]]


def usable_memory() -> int:
    """Bytes that this process could still take."""
    return min([int(psutil.virtual_memory().available), *linux_limits.free_memory()])
