"""The processor and memory, and how much of them this process may use."""

import json
import math
import os
import platform
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from gridmark.errors import InputError

CPUS = Path("/sys/devices/system/cpu")
CGROUPS = Path("/sys/fs/cgroup")
# The flags that decide which kernels a library picks. Most others come and go with the OS and microcode.
VECTOR_FLAGS = re.compile(r"sse4_\d|avx.*|amx.*|fma|f16c|asimd.*|sve.*|sme2?|bf16|i8mm")


@cache
def hardware() -> dict[str, Any]:
    """What makes this machine the system that it is. Two nodes of one kind give the same answer."""
    if sys.platform != "linux":
        raise InputError("gridmark measures on Linux only; `snakemake figures` works on stored results anywhere")
    listing = subprocess.run(["lscpu", "--json"], env=os.environ | {"LC_ALL": "C"}, capture_output=True, check=True)
    fields = {each["field"].rstrip(":"): each["data"] for each in json.loads(listing.stdout)["lscpu"]}
    return {
        "cpu": fields.get("Model name") or fields["Architecture"],
        "architecture": fields["Architecture"],
        "model": [fields.get(name) for name in ["Vendor ID", "CPU family", "Model"]],
        "instruction_sets": sorted(filter(VECTOR_FLAGS.fullmatch, fields.get("Flags", "").split())),
        "logical_cpus": int(fields["CPU(s)"]),
        "memory_gib": nominal_gib(psutil.virtual_memory().total),
    }


def nominal_gib(reported_bytes: int) -> float:
    """Installed memory. Firmware and the kernel keep a few percent, which differs from boot to boot."""
    step = 2 ** (math.floor(math.log2(reported_bytes)) - 2)
    return float(math.ceil(reported_bytes / step) * step / 2**30)


def governor() -> str | None:
    return _read(CPUS / "cpu0/cpufreq/scaling_governor")


def software() -> dict[str, Any]:
    return {"os": platform.platform(), "governor": governor()}


def usable_cpus() -> list[int]:
    """The CPUs that this process may run on: one of each core first, then their siblings."""
    allowed = sorted(os.sched_getaffinity(0))
    cores: dict[object, list[int]] = {}
    for cpu in allowed:
        cores.setdefault(_read(CPUS / f"cpu{cpu}/topology/thread_siblings_list") or cpu, []).append(cpu)
    ranked = sorted((rank, cpu) for siblings in cores.values() for rank, cpu in enumerate(siblings))
    # More threads than a container's quota would be measured while they are throttled.
    quotas = [len(allowed)]
    for folder in _cgroups("cpu"):
        old_form = f"{_read(folder / 'cpu.cfs_quota_us')} {_read(folder / 'cpu.cfs_period_us')}"
        quota, period = (_read(folder / "cpu.max") or old_form).split()
        if quota.isdigit():
            quotas.append(max(1, int(quota) // int(period)))
    return [cpu for _, cpu in ranked[: min(quotas)]]


def usable_memory() -> int:
    """Bytes that this process could still take."""
    limits = (_read(each / "memory.max") or _read(each / "memory.limit_in_bytes") for each in _cgroups("memory"))
    return min([psutil.virtual_memory().available, *(int(each) for each in limits if each and each.isdigit())])


def _cgroups(controller: str) -> list[Path]:
    """The folders of this process's control group and of its ancestors, in either version of cgroups."""
    folders = []
    for line in (_read(Path("/proc/self/cgroup")) or "").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            folders += [CGROUPS / controllers / each for each in [group, *group.parents]]
    return folders


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except OSError:
        return None
