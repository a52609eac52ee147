"""Noticing other work on the CPUs that are being measured."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from time import monotonic, process_time, sleep

import psutil

from gridmark.machine import linux

# How long to wait for a burst of other work to end: this many budgets of a case, and at most this many seconds.
# Work that lasts longer counts as steady load.
PATIENCE_BUDGETS, LONGEST_PATIENCE_S = 4, 3
# Repeating disturbed visits may take this many times the patience, plus as long as the visits that are kept.
CREDIT = 3.3
# A stopped worker's threads, and the kernel's own, take a moment to leave the CPUs, so we look several times.
LOOKS, LOOK_S = 3, 0.3e-3
# The kernel reports each CPU's time in steps of this many seconds.
TICK_S = 0.01
# The share of the CPUs' time that other processes may take during a visit.
TOLERATED_SHARE = 0.03


class LoadWatch:
    def __init__(
        self, cpus: Sequence[int], budget_s: float, helpers: Callable[[], Iterable[psutil.Process]] = tuple
    ) -> None:
        """`helpers` gives the processes that work for us while a worker waits."""
        self.helpers = helpers
        self.cpus, self.patience_s = cpus, min(LONGEST_PATIENCE_S, PATIENCE_BUDGETS * budget_s)
        self.is_steady = False  # whether waiting for quiet has proved useless
        self._credit_s = CREDIT * self.patience_s

    def others_are_running(self) -> bool:
        """Ask while the workers are stopped. The count is for the whole machine, so each other CPU may add one."""
        allowed = 1 + (os.cpu_count() or 1) - len(self.cpus)
        for _ in range(LOOKS):
            if linux.running_threads() <= allowed:
                return False
            sleep(LOOK_S)
        return True

    def wait_for_quiet(self) -> None:
        deadline = monotonic() + (0 if self.is_steady else self.patience_s)
        while (is_busy := self.others_are_running()) and monotonic() < deadline:
            sleep(TICK_S)
        self.is_steady = is_busy

    def watch(self, worker: psutil.Process) -> Callable[[], bool]:
        """Call this before a visit. Call what it returns after, to learn whether other work disturbed the visit."""
        start, before = monotonic(), self._others_s(worker)

        def was_disturbed() -> bool:
            tolerated_s = 2 * TICK_S + len(self.cpus) * (TICK_S + TOLERATED_SHARE * (monotonic() - start))
            return self.is_steady or self._others_s(worker) - before > tolerated_s or self.others_are_running()

        return was_disturbed

    def is_worth_repeating(self, is_disturbed: bool, visit_s: float) -> bool:
        repeat = is_disturbed and not self.is_steady and self._credit_s >= visit_s
        self._credit_s += -visit_s if repeat else visit_s
        return repeat

    def _others_s(self, worker: psutil.Process) -> float:
        """CPU time that has gone neither to the worker nor to us, counted from an arbitrary point."""
        # Idle time is exact while busy time is sampled. Going by it also counts a hypervisor's share as busy.
        idle = linux.idle_ticks(self.cpus)
        return (
            len(idle) * monotonic() - TICK_S * sum(idle) - sum(map(_cpu_s, [worker, *self.helpers()])) - process_time()
        )


def _cpu_s(process: psutil.Process) -> float:
    """The CPU time of a process and of all that it has started."""
    seconds = 0.0
    with suppress(psutil.Error):  # a worker that was killed is gone at once, and its next visit reports that
        seconds += sum(process.cpu_times()[:4])
        seconds += sum(_cpu_s(psutil.Process(child)) for child in linux.children_of(process.pid))
    return seconds
