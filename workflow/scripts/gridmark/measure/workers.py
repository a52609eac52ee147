"""A group's workers: one for each library, whose process is replaced every few rounds."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from gridmark.base.errors import Failure, InputError
from gridmark.machine.workers import Worker
from gridmark.plan.builds import Build

# A process is replaced after this many rounds, or sooner if it has spent this long in visits.
PROCESS_ROUNDS, PROCESS_S = 4, 0.7
# Forks share their parent's addresses and hash seed, so the parent is replaced too, when that costs at most this share
# of the time that its forks have spent in visits.
RESTART_SHARE = 0.1


@dataclass
class _Slot:
    worker: Worker
    state: str = "idle"  # then loading, then loaded once it has confirmed its device and build
    rounds: int = 0  # of its present process
    process_s: float = 0  # in visits, likewise
    total_s: float = 0


class Workers:
    def __init__(self, arena: int) -> None:
        self.arena = arena
        self._slots: dict[Build, _Slot] = {}
        self._unvisited: Collection[Build] = ()  # that have a case with no visit yet

    def begin_round(self, builds: Collection[Build], unvisited: Collection[Build]) -> None:
        """Start loading these libraries side by side."""
        self._unvisited = unvisited
        for build in builds:
            self._started(build).rounds += 1

    def wait_for(self, timeouts: Mapping[Build, float]) -> None:
        """So that no loading falls into a visit."""
        for build, timeout in timeouts.items():
            with suppress(Failure):  # its first case tries again, and gets the failure if it repeats
                self.ready(build, timeout)

    def ready(self, build: Build, timeout: float) -> Worker:
        if (slot := self._started(build)).state == "loading":
            try:
                found = slot.worker.result(timeout)
                if build.answer.result not in (None, found):  # None if it was not probed
                    raise Failure("unsupported", f"was {build.answer.result} when planned and is now {found}")
            except Failure:
                self.dismiss(build)
                raise
            slot.state = "loaded"
        return slot.worker

    def note_visit(self, build: Build, seconds: float) -> None:
        self._slots[build].process_s += seconds
        self._slots[build].total_s += seconds

    def end_round(self, to_replace: Collection[Build]) -> None:
        """End the processes of these libraries, and those that have served long enough."""
        for build, slot in list(self._slots.items()):
            if build in to_replace or slot.rounds >= PROCESS_ROUNDS or slot.process_s >= PROCESS_S:
                if slot.worker.end_fork() and slot.worker.cpu_s > RESTART_SHARE * slot.total_s:
                    self._slots[build] = _Slot(slot.worker, total_s=slot.total_s)
                else:
                    self.dismiss(build)

    def dismiss(self, build: Build) -> None:
        if slot := self._slots.pop(build, None):
            slot.worker.close()

    def close(self) -> None:
        for build in list(self._slots):
            self.dismiss(build)

    def _started(self, build: Build) -> _Slot:
        if build not in self._slots:
            probe = build.probe
            self._slots[build] = _Slot(Worker(probe.python, probe.variables, probe.cpus, [self.arena]))
        if (slot := self._slots[build]).state == "idle":
            if not build.answer.still_holds():
                raise InputError(f"{build.library.name} changed while it was being measured; run the command again")
            slot.worker.send(build.load_request(build in self._unvisited) | {"in_fork": True})
            slot.state = "loading"
        return slot
