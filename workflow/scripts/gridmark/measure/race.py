"""Rival tunings, measured in alternation against the one in hand."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from time import monotonic

import numpy as np

from gridmark.adapter import Tuning
from gridmark.base.errors import Failure
from gridmark.base.intervals import Interval, paired_ratio
from gridmark.config.study import FEWEST_ROUNDS, Effort
from gridmark.machine.lock import alone
from gridmark.measure.groups import measure_group
from gridmark.measure.measurement import Measurement
from gridmark.plan.builds import Build
from gridmark.plan.survey import Wanted
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array

MOST_ROUNDS = 7
# A rival wins if it is quicker with this confidence, and takes less than this share of the time.
CONFIDENCE, WINNING_RATIO = 0.9, 0.985
# One that takes this many times as long in its best round gets no more.
HOPELESS_RATIO = 1.2
# Only the length of the first warm-up comes from this budget.
BUDGET_S = 0.03


@dataclass
class Runner:
    measurements: list[Measurement]
    ratio: Interval | None = None  # its time over the holder's

    @property
    def failure(self) -> Failure | None:
        return next((each.failure for each in self.measurements if each.failure), None)

    @property
    def wins(self) -> bool:
        return bool(not self.failure and self.ratio and self.ratio.high < 1 and self.ratio.middle < WINNING_RATIO)

    @property
    def rounds(self) -> int:
        return min(len(each.visits) for each in self.measurements)

    def times(self, rounds: int) -> Array:
        """In each round, the geometric mean over the cases."""
        return np.asarray(np.exp(np.log([each.round_times[:rounds] for each in self.measurements]).mean(axis=0)))

    def retire(self) -> None:
        for each in self.measurements:
            each.stopped = "verdict"


def race(build: Build, cases: Sequence[Case], tunings: Sequence[Tuning], timeout: float, end: float) -> list[Runner]:
    """A runner for each tuning, of which the first is the holder. Nothing is stored. It stops at the time `end`."""
    effort = Effort(precision=0, budget=BUDGET_S, timeout=timeout)
    builds = map(build.tuned, tunings)
    runners = [Runner([Measurement(Wanted(case, each, ""), effort) for case in cases]) for each in builds]
    holder, *rivals = runners
    running = list(rivals)
    with alone(), closing(measure_group([each for one in runners for each in one.measurements], False)) as visits:
        for _ in visits:
            for rival in running:
                if rival.failure or _is_decided(rival, holder):
                    rival.retire()
            running = [each for each in running if not each.measurements[0].stopped]
            if holder.failure or not running or monotonic() > end:
                break
    return runners


def _is_decided(rival: Runner, holder: Runner) -> bool:
    if not (rounds := min(rival.rounds, holder.rounds)):
        return False
    own, held = rival.times(rounds), holder.times(rounds)
    if rounds < FEWEST_ROUNDS:
        return bool(rounds > 1 and (own / held).min() > HOPELESS_RATIO)
    rival.ratio = paired_ratio(own, held, CONFIDENCE)
    return rounds >= MOST_ROUNDS or rival.ratio.middle > 1 or rival.ratio.low > WINNING_RATIO
