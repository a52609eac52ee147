"""A group's workers: one for each library, whose process is replaced every few rounds."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from gridmark.base.errors import Failure, InputError
from gridmark.config.study import FEWEST_ROUNDS
from gridmark.machine.workers import Worker
from gridmark.measure.measurement import Measurement
from gridmark.plan.builds import Build
from gridmark.workloads import Case

# After a case's fewest rounds, which each have a new process, one process may give it this many more, in this time.
PROCESS_VISITS, PROCESS_S = 6, 2
# Forks share their parent's addresses and hash seed, so the parent is replaced too, when that costs at most this share
# of the time that its forks have spent in visits.
RESTART_SHARE = 0.1


@dataclass
class _Slot:
    worker: Worker
    state: str = "idle"  # then loading, then loaded once it has confirmed its device and build
    visits: Counter[Case] = field(default_factory=Counter)  # of its present process
    process_s: float = 0  # in those
    total_s: float = 0


class Workers:
    def __init__(self, arena: int) -> None:
        self.arena = arena
        self._slots: dict[Build, _Slot] = {}
        self._unvisited: Collection[Build] = ()  # that have a case with no visit yet

    def begin_round(self, measurements: Sequence[Measurement]) -> None:
        """Replace the processes that have served these for long enough, and start loading side by side."""
        self._unvisited = {measurement.build for measurement in measurements if not measurement.visits}
        for measurement in measurements:
            most = 1 if len(measurement.visits) < FEWEST_ROUNDS else PROCESS_VISITS
            slot = self._slots.get(measurement.build)
            if slot and (slot.visits[measurement.case] >= most or slot.process_s >= PROCESS_S):
                self.end_process(measurement.build)
        for measurement in measurements:
            self._started(measurement.build)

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

    def note_visit(self, measurement: Measurement, seconds: float) -> None:
        slot = self._slots[measurement.build]
        slot.visits[measurement.case] += 1
        slot.process_s, slot.total_s = slot.process_s + seconds, slot.total_s + seconds

    def end_process(self, build: Build) -> None:
        slot = self._slots.get(build)
        if slot and slot.worker.end_fork() and slot.worker.cpu_s > RESTART_SHARE * slot.total_s:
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
