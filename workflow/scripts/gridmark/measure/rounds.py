"""One round: a fresh worker for each library, cases in shuffled order, libraries in alternation."""

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from time import perf_counter

import psutil

from gridmark.base.errors import Failure, InputError
from gridmark.machine.load import LoadWatch
from gridmark.machine.lock import undisturbed
from gridmark.machine.workers import Died, Worker
from gridmark.measure.checker import Checker, VisitCheck
from gridmark.measure.measurement import Measurement
from gridmark.measure.sensors import DeviceSensors, was_throttled_in_passing
from gridmark.plan.builds import Build
from gridmark.worker.arena import Arena
from gridmark.worker.record import Visit
from gridmark.worker.visit import VisitSettings
from gridmark.workloads import Case

log = logging.getLogger(__name__)

# A visit that other work has disturbed is made again, up to this many times.
MOST_REPEATS = 5
# A case's first visit warms up longer, to find out whether its time drifts. In budgets: at least and at most
# this long, and this long for all of a round's cases together.
SHORTEST_WARM_UP, LONGEST_WARM_UP, ALL_WARM_UPS = 0.06, 1, 3


class Round:
    """Only the worker that is visiting a case runs; the others are stopped."""

    def __init__(self, arena: Arena, checkers: dict[Case, Checker], load: LoadWatch, sensors: DeviceSensors) -> None:
        self.arena, self.checkers, self.load, self.sensors = arena, checkers, load, sensors
        self.workers: dict[Build, Worker] = {}
        self.confirmed: set[Build] = set()  # whose worker has confirmed its device and build
        self.unvisited: set[Build] = set()  # that have a case with no visit yet
        self.first_warm_up_s = 0.0

    def run(self, measurements: Sequence[Measurement]) -> Iterator[Measurement]:
        timeouts = {measurement.build: measurement.effort.timeout for measurement in measurements}
        budget = min(measurement.effort.budget for measurement in measurements)
        self.first_warm_up_s = budget * min(LONGEST_WARM_UP, max(SHORTEST_WARM_UP, ALL_WARM_UPS / len(measurements)))
        self.unvisited = {measurement.build for measurement in measurements if not measurement.visits}
        for build in timeouts:
            self._start(build)
        for build, timeout in timeouts.items():
            with suppress(Failure):  # its first case tries again, and gets the failure if it repeats
                self._ready_worker(build, timeout)
        for libraries in shuffled_by(measurements, lambda measurement: measurement.case):
            checker = self.checkers[libraries[0].case]
            checker.begin_round()
            for measurement in libraries:
                if not measurement.is_finished:
                    with undisturbed():
                        self._visit_or_fail(measurement)
                    yield measurement
            checker.end_round()

    def close(self) -> None:
        for build in list(self.workers):
            self._dismiss(build)

    def _start(self, build: Build) -> None:
        if not build.answer.still_holds():
            raise InputError(f"{build.library.name} changed while it was being measured; run the command again")
        probe = build.probe
        self.workers[build] = Worker(probe.python, probe.variables, probe.cpus, [self.arena.descriptor])
        self.workers[build].send(build.load_request(is_first_round=build in self.unvisited))

    def _ready_worker(self, build: Build, timeout: float) -> Worker:
        if build not in self.workers:
            self._start(build)
        if build not in self.confirmed:
            try:
                found = self.workers[build].result(timeout)
                if build.answer.result not in (None, found):  # None if it was not probed
                    raise Failure("unsupported", f"was {build.answer.result} when planned and is now {found}")
            except Failure:
                self._dismiss(build)
                raise
            self.confirmed.add(build)
        return self.workers[build]

    def _dismiss(self, build: Build) -> None:
        self.confirmed.discard(build)
        if worker := self.workers.pop(build, None):
            worker.close()

    def _visit_or_fail(self, measurement: Measurement) -> None:
        """Add one visit to the measurement, or give it a failure."""
        try:
            measurement.add(self._visit_undisturbed(measurement))
        except Died as death:
            # Try once more: the first death may come from an earlier case, or from someone's `kill`.
            self._dismiss(measurement.build)
            measurement.deaths += 1
            if measurement.deaths == 1:
                return self._visit_or_fail(measurement)
            measurement.failure = death
        except Failure as failure:
            if measurement.build.reader.steps_aside():
                self._dismiss(measurement.build)
                return self._visit_or_fail(measurement)
            measurement.failure = failure
        # A library that has gone wrong may have corrupted its process, so the next case gets a new one.
        if measurement.failure and measurement.failure.status != "unsupported":
            self._dismiss(measurement.build)

    def _visit_undisturbed(self, measurement: Measurement) -> Visit:
        for repeats in count():
            visit = self._visit(measurement, with_hard_inputs=not (measurement.visits or repeats))
            visit.repeats = repeats
            if was_throttled_in_passing(visit, measurement.visits):
                continue
            may_repeat = visit.disturbed and visit.error <= measurement.case.tolerance and repeats < MOST_REPEATS
            if not self.load.is_worth_repeating(may_repeat, visit.elapsed_s):
                break
        return visit

    def _visit(self, measurement: Measurement, with_hard_inputs: bool) -> Visit:
        case, build, timeout = measurement.case, measurement.build, measurement.effort.timeout
        worker, checker, sensors = self._ready_worker(build, timeout), self.checkers[case], self.sensors
        settings = VisitSettings(
            self.first_warm_up_s,
            measurement.sampling_s,
            list(build.device.cpus),
            has_card_state="card_state" in sensors.readers,
            energy_window_s=sensors.energy_window_s,
            hard_passes=case.hard_passes if with_hard_inputs else 0,
        )
        check, offsets = VisitCheck(checker), checker.offsets
        request = {"operation": "visit", "case": case.message, "arena": self.arena.descriptor, "offsets": offsets}
        self.load.wait_for_quiet()
        start, was_disturbed = perf_counter(), self.load.watch(worker.process)
        worker.send(request | {"earlier": measurement.earlier_rounds, "settings": settings})
        try:
            visit = Visit(**worker.result(timeout, sensors.readers | check.sensors))
        finally:
            if output := worker.take_output():
                log.info("%s on %s printed:\n%s", build.library.name, case.id, output)
        visit.disturbed, visit.load = was_disturbed(), psutil.getloadavg()[0]
        visit.error, visit.seed = check.error(), checker.seed
        visit.elapsed_s = perf_counter() - start
        checker.visiting_s += visit.elapsed_s
        return visit


def shuffled_by(measurements: Sequence[Measurement], key: Callable[[Measurement], object]) -> list[list[Measurement]]:
    """Group measurements by a key, with both the groups and their members in random order."""
    groups: dict[object, list[Measurement]] = {}
    for measurement in random.sample(measurements, len(measurements)):
        groups.setdefault(key(measurement), []).append(measurement)
    return random.sample(list(groups.values()), len(groups))
