"""Comparing two libraries by measuring both afresh, in alternation."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from gridmark.analysis.gate import Comparison, Judge, Row, compare_rows
from gridmark.base.folders import STORE
from gridmark.config.study import FEWEST_ROUNDS, Study
from gridmark.machine.lock import alone
from gridmark.measure.groups import in_groups, measure_group
from gridmark.measure.measurement import Measurement
from gridmark.measure.progress import Progress
from gridmark.plan import make_plan
from gridmark.plan.forecast import Forecast
from gridmark.plan.survey import Wanted, survey
from gridmark.prepare.steps import take_all
from gridmark.store import Store
from gridmark.workloads import Case

# A verdict needs the first number of rounds, unless they would overrun the budget. An undecided case gets
# the second, and more until it has had this many budgets.
SURE_ROUNDS, UNDECIDED_ROUNDS, UNDECIDED_BUDGETS = 6, 12, 4


@dataclass(frozen=True)
class Duel:
    old: Measurement
    new: Measurement

    def stop_if_decided(self, judge: Judge) -> None:
        old, new, rounds = self.old, self.new, len(self.old.visits)
        if old.failure or new.failure:
            # All that is left to learn is whether the other works.
            finished = [each for each in (old, new) if len(each.visits) >= FEWEST_ROUNDS]
        elif rounds == len(new.visits) and rounds >= FEWEST_ROUNDS:
            budgets = max(old.spent_s, new.spent_s) / old.effort.budget
            is_sure = rounds >= SURE_ROUNDS or budgets >= 1
            is_decided = is_sure and judge.proven(judge.paired(old.round_times, new.round_times))
            is_spent = rounds >= UNDECIDED_ROUNDS and budgets >= UNDECIDED_BUDGETS
            finished = [old, new] if is_decided or is_spent else []
        else:
            finished = []
        for each in finished:
            each.stopped = "verdict"


def compare_libraries(study: Study, old: str, new: str, threshold: float) -> list[Comparison]:
    store = Store(STORE)
    plan = make_plan(study, store, survey(study, afresh=True, installs=True))
    take_all(plan.pending_steps(plan.wanted), study.effort.timeout)
    olds = [each for each in plan.wanted if each.build.library.name == old]
    # A library that is compared with itself needs a second build, to have workers of its own.
    twins = {build: replace(build) for build in {each.build for each in plan.wanted}}
    news = [each._replace(build=twins[each.build]) for each in plan.wanted if each.build.library.name == new]
    judge, forecast = Judge(threshold, len(olds)), Forecast(store, study.effort)
    pairs: list[tuple[Case, Row | None, Row | None]] = []
    with Progress(forecast, [*olds, *news]) as progress:
        for group in in_groups([*olds, *news], forecast):
            with alone():
                pairs += _measure(group, study, store, judge, progress)
    return compare_rows(pairs, judge, paired=True)


def _measure(
    group: Sequence[Wanted], study: Study, store: Store, judge: Judge, progress: Progress
) -> list[tuple[Case, Row, Row]]:
    """`group` holds each case twice in a row: on the old library, then on the new."""
    measurements = [Measurement(each, study.effort) for each in group]
    duels = {old.wanted.case: Duel(old, new) for old, new in zip(measurements[::2], measurements[1::2], strict=True)}
    try:
        with closing(measure_group(measurements, paced=False)) as visited:
            for each in visited:
                duel = duels[each.wanted.case]
                duel.stop_if_decided(judge)
                progress.show(duel.old)
                progress.show(duel.new)
    finally:
        rows = {each: each.row() for each in measurements if each.is_finished}
        store.append(list(rows.values()))
    for each, row in rows.items():
        row |= {"rounds": len(each.visits), "round_times": each.round_times}
    return [(case, rows[duel.old], rows[duel.new]) for case, duel in duels.items()]
