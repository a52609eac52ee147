"""One round: a fresh worker for each library, cases in shuffled order, libraries in alternation."""

import logging
import os
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

from gridmark.base.errors import Failure, InputError
from gridmark.machine.load import LoadWatch
from gridmark.machine.workers import Died, Worker
from gridmark.measure.measurement import Measurement
from gridmark.plan.builds import Build
from gridmark.worker.arena import Arena
from gridmark.workloads import Case

log = logging.getLogger(__name__)

# A visit that other work has spoilt is made again, up to this many times.
MOST_REPEATS = 5
# A case's first visit watches for drift. In budgets: how long at least and at most, and all of them together.
SHORTEST_WATCH, LONGEST_WATCH, ALL_WATCHES = 0.06, 1, 3


class Prepared(NamedTuple):
    """A case's inputs in the arena, and the judge of whatever output is there."""

    offsets: list[int]
    error: Callable[[], float]


class Round:
    """Only the worker that is visiting a case runs; the rest are frozen."""

    def __init__(self, arena: Arena, prepared: dict[Case, Prepared], load: LoadWatch) -> None:
        self.arena, self.prepared, self.load = arena, prepared, load
        self.workers: dict[Build, Worker] = {}
        self.admitted: set[Build] = set()
        self.first_warm_up_s = 0.0

    def run(self, measurements: Sequence[Measurement]) -> Iterator[Measurement]:
        timeouts = {each.wanted.build: each.effort.timeout for each in measurements}
        budget = min(each.effort.budget for each in measurements)
        self.first_warm_up_s = budget * min(LONGEST_WATCH, max(SHORTEST_WATCH, ALL_WATCHES / len(measurements)))
        for build in timeouts:
            self._start(build)
        for build, timeout in timeouts.items():
            with suppress(Failure):  # its first case tries again, and takes the blame if that fails too
                self._ready_worker(build, timeout)
        for libraries in shuffled_by(measurements, lambda each: each.wanted.case):
            for each in libraries:
                if not each.is_finished:
                    self._attend(each)
                    yield each

    def close(self) -> None:
        for build in list(self.workers):
            self._dismiss(build)

    def _start(self, build: Build) -> None:
        if not build.answer.still_holds():
            raise InputError(f"{build.library.name} changed while it was being measured; run the command again")
        probe = build.probe
        self.workers[build] = Worker(probe.python, probe.variables, probe.cpus, [self.arena.descriptor])
        self.workers[build].send(probe.request)

    def _ready_worker(self, build: Build, timeout: float) -> Worker:
        if build not in self.workers:
            self._start(build)
        if build not in self.admitted:
            try:
                if (found := self.workers[build].result(timeout)) != build.answer.result:
                    raise Failure("unsupported", f"was {build.answer.result} when planned and is now {found}")
            except Failure:
                self._dismiss(build)
                raise
            self.admitted.add(build)
        return self.workers[build]

    def _dismiss(self, build: Build) -> None:
        self.admitted.discard(build)
        if worker := self.workers.pop(build, None):
            worker.close()

    def _attend(self, measurement: Measurement) -> None:
        """Ends with one more visit, or with a failure."""
        build = measurement.wanted.build
        try:
            measurement.add(self._visit_undisturbed(measurement))
        except Died as death:
            # The first death may be the doing of an earlier case, or of someone's `kill`.
            self._dismiss(build)
            measurement.deaths += 1
            if measurement.deaths == 1:
                return self._attend(measurement)
            measurement.failure = death
        except Failure as failure:
            measurement.failure = failure
        # A library that has gone wrong may have spoilt its process for the next case.
        if measurement.failure and measurement.failure.status != "unsupported":
            self._dismiss(build)

    def _visit_undisturbed(self, measurement: Measurement) -> dict[str, Any]:
        repeats = 0
        while True:
            visit = self._visit(measurement) | {"repeats": repeats}
            is_right = visit["error"] <= measurement.wanted.case.tolerance
            is_spoilt = bool(visit["disturbed"] and is_right)
            if not self.load.is_worth_repeating(is_spoilt and repeats < MOST_REPEATS, visit["elapsed_s"]):
                return visit
            repeats += 1

    def _visit(self, measurement: Measurement) -> dict[str, Any]:
        (case, build, _), timeout = measurement.wanted, measurement.effort.timeout
        worker, (offsets, error) = self._ready_worker(build, timeout), self.prepared[case]
        self.load.wait_for_quiet()
        start, was_disturbed = perf_counter(), self.load.watch(worker.process)
        request = {"case": case.message, "arena": self.arena.descriptor, "offsets": offsets}
        lengths = {"first_warm_up_s": self.first_warm_up_s, "sampling_s": measurement.sampling_s}
        worker.send({"operation": "visit", **request, "known": measurement.experience, **lengths})
        try:
            visit: dict[str, Any] = worker.result(timeout)
        finally:
            if output := worker.take_output():
                log.info("%s on %s printed:\n%s", build.library.name, case.id, output)
        visit |= {"disturbed": was_disturbed(), "load": os.getloadavg()[0]}
        return visit | {"error": error(), "elapsed_s": perf_counter() - start}


def shuffled_by(measurements: Sequence[Measurement], key: Callable[[Measurement], object]) -> list[list[Measurement]]:
    groups: dict[object, list[Measurement]] = {}
    for each in random.sample(measurements, len(measurements)):
        groups.setdefault(key(each), []).append(each)
    return random.sample(list(groups.values()), len(groups))
