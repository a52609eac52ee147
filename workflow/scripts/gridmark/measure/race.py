"""For the tuner: candidate tunings, measured in alternation with the current one."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from time import monotonic

import numpy as np

from gridmark.adapter import Tuning
from gridmark.base.errors import Failure
from gridmark.base.intervals import Interval, Rounds, paired_ratio
from gridmark.config.study import FEWEST_ROUNDS, Effort
from gridmark.machine.lock import alone
from gridmark.measure.groups import measure_group
from gridmark.measure.measurement import Measurement
from gridmark.plan.builds import Build
from gridmark.plan.cases import PlannedCase
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array

MOST_ROUNDS = 7
# A candidate wins if it is faster with this confidence, and takes less than this share of the current time.
CONFIDENCE, WINNING_RATIO = 0.9, 0.985
# A candidate that takes this many times as long even in its best round is dropped early.
HOPELESS_RATIO = 1.2
# This budget sets only the length of the first warm-up.
BUDGET_S = 0.03


@dataclass
class Trial:
    """One tuning on all the cases."""

    measurements: list[Measurement]
    ratio: Interval | None = None  # its time over the current tuning's

    @property
    def failure(self) -> Failure | None:
        return next(filter(None, (measurement.failure for measurement in self.measurements)), None)

    @property
    def wins(self) -> bool:
        return bool(not self.failure and self.ratio and self.ratio.high < 1 and self.ratio.middle < WINNING_RATIO)

    @property
    def rounds(self) -> int:
        return min(len(measurement.visits) for measurement in self.measurements)

    def times(self, rounds: int) -> Array:
        """For each of the first rounds, the geometric mean over the cases."""
        logs = np.log([measurement.round_times[:rounds] for measurement in self.measurements])
        return np.asarray(np.exp(logs.mean(axis=0)))

    def stop(self) -> None:
        for measurement in self.measurements:
            measurement.stopped = "verdict"


def race(build: Build, cases: Sequence[Case], tunings: Sequence[Tuning], timeout: float, end: float) -> list[Trial]:
    """A trial of each tuning, of which the first is the current one. It stores nothing, and stops at the time `end`."""
    effort, builds = Effort(precision=0, budget=BUDGET_S, timeout=timeout), map(build.tuned, tunings)
    trials = [Trial([Measurement(PlannedCase(case, tuned, ""), effort) for case in cases]) for tuned in builds]
    current, *undecided = trials
    measurements = list(chain(*(trial.measurements for trial in trials)))
    with alone(), closing(measure_group(measurements, paced=False)) as visits:
        for _ in visits:
            for candidate in undecided:
                if candidate.failure or _is_decided(candidate, current):
                    candidate.stop()
            undecided = [candidate for candidate in undecided if not candidate.measurements[0].stopped]
            if current.failure or not undecided or monotonic() > end:
                break
    return trials


def _is_decided(candidate: Trial, current: Trial) -> bool:
    if not (rounds := min(candidate.rounds, current.rounds)):
        return False
    new, old = candidate.times(rounds), current.times(rounds)
    if rounds < FEWEST_ROUNDS:
        return bool(rounds > 1 and (new / old).min() > HOPELESS_RATIO)
    candidate.ratio = paired_ratio(Rounds.undisturbed(new), Rounds.undisturbed(old), CONFIDENCE)
    return rounds >= MOST_ROUNDS or candidate.ratio.middle > 1 or candidate.ratio.low > WINNING_RATIO
