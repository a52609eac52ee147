"""Measuring two libraries afresh and in alternation, for the upgrade gate."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

from gridmark.base.intervals import Rounds
from gridmark.config.study import FEWEST_ROUNDS
from gridmark.machine.lock import alone
from gridmark.measure.groups import in_groups, measure_group
from gridmark.measure.measurement import Measurement
from gridmark.measure.progress import Progress
from gridmark.measure.rows import row_of
from gridmark.plan import Plan
from gridmark.plan.cases import PlannedCase
from gridmark.plan.forecast import Forecast
from gridmark.prepare import steps
from gridmark.store.schema import Row
from gridmark.worker.record import rounds_of

# A verdict needs this many rounds, unless they would overrun the budget.
SURE_ROUNDS = 6
# An undecided case goes on until it has had both this many rounds and this many budgets.
UNDECIDED_ROUNDS, UNDECIDED_BUDGETS = 12, 30

# Given the old library's time in each round, and the new one's: whether they decide the verdict.
type Decider = Callable[[Rounds, Rounds], object]


class Pair(NamedTuple):
    """One case on the old library and on the new."""

    old: Measurement
    new: Measurement

    def stop_if_decided(self, is_decided: Decider) -> None:
        old, new, rounds = self.old, self.new, len(self.old.visits)
        if old.failure or new.failure:
            # All that is left to learn is whether the other one works.
            finished = [measurement for measurement in self if len(measurement.visits) >= FEWEST_ROUNDS]
        elif rounds == len(new.visits) and rounds >= FEWEST_ROUNDS:
            budgets = max(old.budgets_spent, new.budgets_spent)
            has_verdict = (rounds >= SURE_ROUNDS or budgets >= 1) and is_decided(
                *map(rounds_of, (old.visits, new.visits))
            )
            is_spent = rounds >= UNDECIDED_ROUNDS and budgets >= UNDECIDED_BUDGETS
            finished = [old, new] if has_verdict or is_spent else []
        else:
            finished = []
        for measurement in finished:
            measurement.stopped = "verdict"


def measure_pairs(plan: Plan, old: str, new: str, is_decided: Decider) -> list[tuple[Row, Row]]:
    """Measure and store each case on both libraries, and return its two rows."""
    steps.take_all(steps.pending(planned.step for planned in plan.cases), plan.study.effort.timeout)
    olds = [planned for planned in plan.cases if planned.build.library.name == old]
    # A library that is compared with itself needs a second Build object, to get workers of its own.
    copies = {build: replace(build) for build in {planned.build for planned in plan.cases}}
    news = [
        planned._replace(build=copies[planned.build]) for planned in plan.cases if planned.build.library.name == new
    ]
    forecast, rows = Forecast(plan.store, plan.study.effort), []
    with Progress(forecast, [*olds, *news]) as progress:
        for group in in_groups([*olds, *news], forecast):
            with alone():
                rows += _measure(group, plan, is_decided, progress)
    return rows


def _measure(
    group: Sequence[PlannedCase], plan: Plan, is_decided: Decider, progress: Progress
) -> list[tuple[Row, Row]]:
    """`group` holds each case twice in a row: on the old library, then on the new."""
    measurements = [Measurement(planned, plan.study.effort) for planned in group]
    pairs = {old.case: Pair(old, new) for old, new in batched(measurements, 2)}
    try:
        with closing(measure_group(measurements, paced=False)) as visited:
            for measurement in visited:
                pair = pairs[measurement.case]
                pair.stop_if_decided(is_decided)
                progress.show(pair.old)
                progress.show(pair.new)
    finally:
        rows = {measurement: row_of(measurement) for measurement in measurements if measurement.is_finished}
        plan.store.append(rows.values())
    return [(rows[old], rows[new]) for old, new in pairs.values()]
