"""One round: cases in shuffled order, libraries in alternation."""

import logging
import random
import secrets
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from time import perf_counter

import psutil

from gridmark.base.errors import Failure
from gridmark.machine.load import LoadWatch
from gridmark.machine.lock import undisturbed
from gridmark.machine.workers import Died
from gridmark.measure.checker import Checker, VisitCheck
from gridmark.measure.measurement import TOLERATED_WAITING, Measurement
from gridmark.measure.reference_state import StateWatch
from gridmark.measure.rehearsals import rehearse
from gridmark.measure.sensors import DeviceSensors, was_throttled_in_passing
from gridmark.measure.visit_state import VisitState
from gridmark.measure.workers import Workers
from gridmark.worker.record import Visit
from gridmark.worker.visit import VisitSettings
from gridmark.workloads import Case

log = logging.getLogger(__name__)

# A visit that other work has disturbed is made again, up to this many times.
MOST_REPEATS = 2
# A case's first visit warms up longer, to find out whether its time drifts. In budgets: at least and at most
# this long, and this long for all of a round's cases together.
SHORTEST_WARM_UP, LONGEST_WARM_UP, ALL_WARM_UPS = 0.06, 1, 3

type Checkers = dict[Case, Checker]


class Round:
    """Only the worker that is visiting a case runs; the others are stopped."""

    def __init__(
        self, workers: Workers, checkers: Checkers, load: LoadWatch, sensors: DeviceSensors, state: StateWatch | None
    ) -> None:
        self.workers, self.checkers, self.load, self.sensors = workers, checkers, load, sensors
        self.state, self.id = state, secrets.randbits(63)
        self.first_warm_up_s = 0.0

    def run(self, measurements: Sequence[Measurement]) -> Iterator[Measurement]:
        timeouts = {measurement.build: measurement.effort.timeout for measurement in measurements}
        budget = min(measurement.effort.budget for measurement in measurements)
        self.first_warm_up_s = budget * min(LONGEST_WARM_UP, max(SHORTEST_WARM_UP, ALL_WARM_UPS / len(measurements)))
        self.workers.begin_round(measurements)
        rehearse(measurements, self.workers, self.checkers)
        self.workers.wait_for(timeouts)
        for libraries in shuffled_by(measurements, lambda measurement: measurement.case):
            checker = self.checkers[libraries[0].case]
            checker.begin_round()
            for measurement in libraries:
                if not measurement.is_finished:
                    with undisturbed():
                        self._visit_or_fail(measurement)
                    yield measurement
            checker.end_round()
        for build in timeouts:
            if build.device.kind != "cpu":  # a process that has opened a GPU may keep others from it
                self.workers.end_process(build)
        if self.state:
            self.state.update()

    def _visit_or_fail(self, measurement: Measurement) -> None:
        """Add one visit to the measurement, or give it a failure."""
        try:
            measurement.add(self._visit_undisturbed(measurement))
            measurement.adjust(self.state.reference if self.state else None)
        except Died as death:
            # Try once more: the first death may come from an earlier case, or from someone's `kill`.
            self.workers.dismiss(measurement.build)
            measurement.deaths += 1
            if measurement.deaths == 1:
                return self._visit_or_fail(measurement)
            measurement.failure = death
        except Failure as failure:
            if measurement.build.reader.steps_aside():
                self.workers.dismiss(measurement.build)
                return self._visit_or_fail(measurement)
            measurement.failure = failure
        # A library that has gone wrong may have corrupted its process, so the next case gets a new one.
        if measurement.failure and measurement.failure.status != "unsupported":
            self.workers.dismiss(measurement.build)

    def _visit_undisturbed(self, measurement: Measurement) -> Visit:
        is_stacked = False
        for repeats in count():
            visit = self._visit(measurement, with_hard_inputs=not (measurement.visits or repeats), spins=is_stacked)
            is_stacked = measurement.was_stacked(visit)
            visit.repeats = repeats
            first = measurement.attempts[-1 - repeats]  # only it, or a rehearsal, had to prepare the case
            visit.prepare_s, visit.first_call_s = first.prepare_s, first.first_call_s
            if measurement.rehearsal and not measurement.visits:
                visit.prepare_s, visit.first_call_s = measurement.rehearsal
            if was_throttled_in_passing(visit, measurement.visits):
                continue
            is_spoilt = is_stacked or (visit.disturbed and _is_short(visit, measurement))
            may_repeat = is_spoilt and visit.error <= measurement.case.tolerance and repeats < MOST_REPEATS
            if not self.load.is_worth_repeating(may_repeat, visit.elapsed_s):
                break
        return visit

    def _visit(self, measurement: Measurement, with_hard_inputs: bool, spins: bool) -> Visit:
        case, build, timeout = measurement.case, measurement.build, measurement.effort.timeout
        worker, checker, sensors = self.workers.ready(build, timeout), self.checkers[case], self.sensors
        settings = VisitSettings(
            self.first_warm_up_s,
            measurement.sampling_s,
            list(build.device.cpus),
            has_card_state="card_state" in sensors.readers,
            energy_window_s=sensors.energy_window_s,
            hard_passes=case.hard_passes if with_hard_inputs else 0,
            spins=spins,
        )
        check, offsets = VisitCheck(checker), checker.offsets
        request = {"operation": "visit", "case": case.message, "arena": self.workers.arena, "offsets": offsets}
        self.load.wait_for_quiet()
        state = VisitState(self.state, worker, build.device.cpus)
        start, was_disturbed = perf_counter(), self.load.watch(worker.process)
        worker.send(request | {"earlier": measurement.earlier_rounds, "settings": settings})
        try:
            visit = Visit(**worker.result(timeout, sensors.readers | check.sensors | {"calmest_cpus": state.read}))
        finally:
            if output := worker.take_output():
                log.info("%s on %s printed:\n%s", build.library.name, case.id, output)
        measurement.attempts.append(visit)
        visit.disturbed = was_disturbed() or measurement.lost_shares([visit])[0] > TOLERATED_WAITING
        visit.load = psutil.getloadavg()[0]
        state.record(visit)
        visit.error, visit.seed, visit.round_id = check.error(), checker.seed, self.id
        visit.elapsed_s = perf_counter() - start
        checker.visiting_s += visit.elapsed_s
        self.workers.note_visit(measurement, visit.elapsed_s)
        return visit


def _is_short(visit: Visit, measurement: Measurement) -> bool:
    """Long calls are not repeated. The longer ones are disturbed more often, so that would favour the shorter."""
    return measurement.call_s < measurement.sampling_s if measurement.call_s else len(visit.samples_s) > 1


def shuffled_by(measurements: Sequence[Measurement], key: Callable[[Measurement], object]) -> list[list[Measurement]]:
    """Group measurements by a key, with both the groups and their members in random order."""
    groups: dict[object, list[Measurement]] = {}
    for measurement in random.sample(measurements, len(measurements)):
        groups.setdefault(key(measurement), []).append(measurement)
    return random.sample(list(groups.values()), len(groups))
