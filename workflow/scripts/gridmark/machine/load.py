"""Noticing other work on the CPUs that are being measured."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic, process_time, sleep

import psutil

# How long to wait for a burst of other work to end. Longer than that, it is taken to be steady.
PATIENCE_S = 3
# Repeats may take this many seconds, and as long again as the visits that are kept.
CREDIT_S = 10.0
# A frozen worker's threads, and the kernel's own, take a moment to leave the CPUs.
LOOKS, LOOK_S = 3, 0.3e-3
# Linux reports each CPU's time in steps of this many seconds.
TICK_S = 0.01
# The share of the CPUs' time that others may take during a visit.
TOLERATED = 0.03


class LoadWatch:
    def __init__(self, cpus: Sequence[int]) -> None:
        self.cpus = cpus
        self.is_steady = False  # whether waiting has proved useless
        self._credit_s = CREDIT_S

    def others_are_running(self) -> bool:
        """Ask while the workers are frozen. Linux counts the whole machine, so other CPUs may have one each."""
        allowed = 1 + (os.cpu_count() or 1) - len(self.cpus)
        for _ in range(LOOKS):
            if int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0]) <= allowed:
                return False
            sleep(LOOK_S)
        return True

    def wait_for_quiet(self) -> None:
        deadline = monotonic() + (0 if self.is_steady else PATIENCE_S)
        while (is_busy := self.others_are_running()) and monotonic() < deadline:
            sleep(TICK_S)
        self.is_steady = is_busy

    def watch(self, worker: psutil.Process) -> Callable[[], bool]:
        """Call this before a visit, and what it returns after: that tells whether others got in its way."""
        start, before = monotonic(), self._others_s(worker)

        def was_disturbed() -> bool:
            tolerated_s = 2 * TICK_S + len(self.cpus) * (TICK_S + TOLERATED * (monotonic() - start))
            return self.is_steady or self._others_s(worker) - before > tolerated_s or self.others_are_running()

        return was_disturbed

    def is_worth_repeating(self, is_spoilt: bool, visit_s: float) -> bool:
        repeat = is_spoilt and not self.is_steady and self._credit_s >= visit_s
        self._credit_s += -visit_s if repeat else visit_s
        return repeat

    def _others_s(self, worker: psutil.Process) -> float:
        """CPU time that has gone neither to the worker nor to us, counted from some arbitrary point."""
        lines = (line.split() for line in Path("/proc/stat").read_text().splitlines())
        # Idle time is exact where busy time is sampled, and time taken by a hypervisor counts as busy.
        names = {f"cpu{cpu}" for cpu in self.cpus}
        idle = [int(fields[4]) + int(fields[5]) for fields in lines if fields[0] in names]
        return len(idle) * monotonic() - TICK_S * sum(idle) - _cpu_s(worker) - process_time()


def _cpu_s(worker: psutil.Process) -> float:
    """With that of the processes that it has started. psutil would search the whole machine for them."""
    seconds = float(sum(worker.cpu_times()[:4]))
    with suppress(OSError, psutil.Error):
        children = Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text().split()
        seconds += sum(_cpu_s(psutil.Process(int(each))) for each in children)
    return seconds
