"""Every call and file that is particular to Linux. It imports on any system, and needs only the standard library.

Reading, comparing and drawing results use only `locked` and `die_with_parent`, which do nothing elsewhere.
"""

import ctypes
import json
import mmap
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

IS_LINUX = sys.platform == "linux"
CPUS = Path("/sys/devices/system/cpu")
CGROUPS = Path("/sys/fs/cgroup")
POWERCAP = Path("/sys/class/powercap")
# It changes whenever a shared library is installed on the system.
LOADER_CACHE = "/etc/ld.so.cache"
PR_SET_PDEATHSIG = 1
# The low bits of the id of a thread's CPU clock, as pthread_getcpuclockid makes it.
THREAD_CLOCK = 6


class Cache(NamedTuple):
    """One cache of the processor. CPUs that share it report equal values."""

    level: str
    shared_by: str
    nbytes: int


def cpu_facts() -> dict[str, str]:
    """The fields of `lscpu`."""
    listing = subprocess.run(["lscpu", "--json"], env=os.environ | {"LC_ALL": "C"}, capture_output=True, check=True)
    return {entry["field"].rstrip(":"): entry["data"] for entry in json.loads(listing.stdout)["lscpu"]}


def core_of(cpu: int) -> str:
    """A name that the hardware threads of one core share."""
    return _read(CPUS / f"cpu{cpu}/topology/thread_siblings_list") or str(cpu)


def caches_of(cpu: int) -> Iterator[Cache]:
    for size in CPUS.glob(f"cpu{cpu}/cache/index*/size"):
        kib = int(size.read_text().strip("K\n"))
        yield Cache(size.parent.name, size.with_name("shared_cpu_list").read_text(), kib << 10)


def allowed_cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0))


@contextmanager
def bound_to(cpus: Iterable[int]) -> Iterator[None]:
    """Run this thread, and any process that it starts meanwhile, on these CPUs."""
    before = allowed_cpus()
    os.sched_setaffinity(0, cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def cpu_quotas() -> Iterator[float]:
    """The CPUs' worth of time that each enclosing control group allows."""
    return filter(None, map(_quota, _cgroups("cpu")))


def running_threads() -> int:
    """How many threads on the whole machine are running or waiting for a CPU, this one included."""
    return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])


def idle_ticks(cpus: Iterable[int]) -> list[int]:
    """How long each of these CPUs has been idle. psutil's list has no CPU numbers, and skips those that are offline."""
    names, lines = {f"cpu{cpu}" for cpu in cpus}, map(str.split, Path("/proc/stat").read_text().splitlines())
    return [int(fields[4]) + int(fields[5]) for fields in lines if fields[0] in names]


def children_of(pid: int) -> list[int]:
    """psutil would search every process on the machine for these."""
    return list(map(int, (_read(Path(f"/proc/{pid}/task/{pid}/children")) or "").split()))


def package_energy() -> list[tuple[int, int]]:
    """For each processor package, RAPL's counter and where it wraps, in µJ. Most systems let only root read it."""
    zones = (name.parent for name in sorted(POWERCAP.glob("intel-rapl:*/name")) if "package" in name.read_text())
    return [(int((zone / "energy_uj").read_text()), int((zone / "max_energy_range_uj").read_text())) for zone in zones]


def private_memory(peak: bool = False) -> int:
    """This process's resident bytes, now or at their peak, without the memory that it shares."""
    kib = dict(re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text()))
    return (int(kib.get("VmHWM" if peak else "VmRSS", 0)) - int(kib.get("RssShmem", 0))) * 1024


def threads() -> set[int]:
    """The ids of this process's threads."""
    return set(map(int, os.listdir("/proc/self/task")))  # noqa: PTH208


def thread_seconds() -> dict[int, float]:
    """The CPU time of each of this process's threads. Their clocks are exact, while /proc lags by up to a tick."""
    seconds = {}
    for thread in threads():
        with suppress(OSError):  # it has ended
            seconds[thread] = time.clock_gettime(~thread << 3 | THREAD_CLOCK)
    return seconds


def cpus_of(thread: int) -> set[int]:
    with suppress(ProcessLookupError):
        return os.sched_getaffinity(thread)
    return set()


def bind(thread: int, cpus: Iterable[int]) -> None:
    with suppress(ProcessLookupError):
        os.sched_setaffinity(thread, cpus)


def seconds_throttled() -> float:
    """How long the enclosing control groups have been stopped for passing their quota of CPU time."""
    text = "\n".join(_read(folder / "cpu.stat") or "" for folder in _groups_with_quota())
    counts = re.findall(r"throttled_(usec|time) (\d+)", text)  # version 1 counts nanoseconds
    return sum(int(count) / (1e6 if unit == "usec" else 1e9) for unit, count in counts)


def seconds_waited_for_cpus() -> float:
    """How long this process's living threads have been ready to run without a CPU. 0 if the kernel does not count."""
    nanoseconds = 0
    for thread in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            nanoseconds += int((thread / "schedstat").read_bytes().split()[1])
    return nanoseconds / 1e9


def reset_peak_memory() -> None:
    with suppress(OSError):  # some sandboxes have no such file
        Path("/proc/self/clear_refs").write_text("5")


def loaded_shared_objects() -> set[str]:
    mappings = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().splitlines())
    return {fields[5] for fields in mappings if len(fields) == 6 and "x" in fields[1]}


def linked_libraries(program: str) -> list[str]:
    """The shared libraries that a program loads as it starts. A script has none."""
    return re.findall(r"=> (/.*) \(0x", subprocess.run(["ldd", program], capture_output=True, text=True).stdout)


def anonymous_file() -> int:
    """The descriptor of a file in memory, which vanishes with the last process that has it open."""
    return int(ctypes.CDLL(None).memfd_create(b"gridmark", 0))  # conda-forge's Python lacks os.memfd_create


def map_shared(descriptor: int, offset: int, nbytes: int, writable: bool) -> mmap.mmap:
    """Map part of a file with its pages already in place, so that no page fault falls into a timed call."""
    protection = mmap.PROT_READ | (mmap.PROT_WRITE if writable else 0)
    return mmap.mmap(descriptor, nbytes, mmap.MAP_SHARED | mmap.MAP_POPULATE, protection, offset=offset)


def fork_and_wait() -> None:
    """Start a child that does nothing, so that libraries run their handlers for a fork."""
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)


def fork_into_group() -> int | None:
    """Returns None in the child, which leads a new process group. The parent waits, and gets its exit status."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    die_with_parent()
    os.setpgid(0, 0)
    return None


def signal_group(pid: int, name: str) -> None:
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.Signals[name])


def die_with_parent(name: str = "SIGKILL") -> None:
    """Have the kernel send this process a signal when its parent ends, however that happens."""
    if IS_LINUX:
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.Signals[name].value)


@contextmanager
def locked(path: Path, before_waiting: Callable[[], None], shared: bool = False) -> Iterator[None]:
    """Lock a file or folder. The kernel releases the lock when its process ends, so a killed run leaves none."""
    if not IS_LINUX:  # nothing is measured there, so there is nothing to take turns for
        yield
        return
    import fcntl

    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            before_waiting()
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def _cgroups(controller: str) -> list[Path]:
    """The folders of this process's control group and of its ancestors, in either version of cgroups."""
    folders = []
    for line in (_read(Path("/proc/self/cgroup")) or "").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            folders += [CGROUPS / controllers / ancestor for ancestor in [group, *group.parents]]
    return folders


def _quota(folder: Path) -> float | None:
    version_1 = f"{_read(folder / 'cpu.cfs_quota_us')} {_read(folder / 'cpu.cfs_period_us')}"
    quota, period = (_read(folder / "cpu.max") or version_1).split()
    return int(quota) / int(period) if quota.isdigit() else None


@cache
def _groups_with_quota() -> list[Path]:
    return list(filter(_quota, _cgroups("cpu")))


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except OSError:
        return None
