"""How far measuring has come. The line is redrawn between visits, never during one."""

import sys
from collections.abc import Iterable
from time import monotonic
from typing import NamedTuple, Self

from gridmark.base.numbers import duration
from gridmark.measure.measurement import Measurement
from gridmark.plan.cases import PlannedCase
from gridmark.plan.forecast import Forecast

# Seconds between updates, on a terminal and in a log.
TERMINAL_S, LOG_S = 0.5, 10
# A forecast walks over every case. Updating at most this often keeps that to a hundredth of the time.
CASES_FORECAST_PER_S = 2000
# In estimating the pace, the forecast weighs as much as this many seconds of measuring.
TRUST_S = 10


class OtherJobs(NamedTuple):
    """The run's other batches on this machine, so that the progress shown is that of the whole run."""

    cases_done: int
    cases_left: int
    seconds_left: float


NO_OTHER_JOBS = OtherJobs(0, 0, 0)


class Progress:
    def __init__(self, forecast: Forecast, cases: Iterable[PlannedCase], others: OtherJobs = NO_OTHER_JOBS) -> None:
        self.forecast, self.others = forecast, others
        self.shares = dict.fromkeys(cases, 0.0)  # how much of each case is done
        self.done_elsewhere = others.cases_done
        self.failed: set[PlannedCase] = set()
        self.is_terminal = sys.stderr.isatty()
        self.started = self.shown = monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._print(f"took {duration(monotonic() - self.started)}", end="\n")

    def begin_group(self, group: Iterable[PlannedCase]) -> None:
        """Say what takes the time before the first visit."""
        if (count := len({planned.build for planned in group if planned.build.may_run})) > 1:
            doing = f"loading {count} libraries and their kernels; {self._time_left()}"
            self._print(doing, end="" if self.is_terminal else "\n")

    def skip(self, stored: Iterable[PlannedCase]) -> None:
        for planned in stored:
            del self.shares[planned]
            self.done_elsewhere += 1

    def show(self, measurement: Measurement) -> None:
        planned = measurement.planned
        if measurement.call_s:
            self.forecast.learn(planned, measurement.call_s)
        if measurement.failure:
            self.failed.add(planned)
        self.shares[planned] = 1 if measurement.is_finished else min(0.9, measurement.progress)
        in_log_s = min(LOG_S, 1 + self.shown - self.started)  # more often at first
        pause = max(TERMINAL_S if self.is_terminal else in_log_s, len(self.shares) / CASES_FORECAST_PER_S)
        if monotonic() - self.shown > pause:
            self._print(self._time_left(), end="" if self.is_terminal else "\n")

    def _time_left(self) -> str:
        running = (planned for planned in self.shares if planned not in self.failed)
        work = [(self.forecast.seconds(planned), self.shares[planned]) for planned in running]
        done_s, elapsed_s = sum(seconds * share for seconds, share in work), monotonic() - self.started
        pace = (elapsed_s + TRUST_S) / (done_s + TRUST_S)
        left_s = pace * (sum(seconds for seconds, _ in work) - done_s + self.others.seconds_left)
        return f"{duration(elapsed_s)} so far, about {duration(left_s)} left"

    def _print(self, time: str, end: str) -> None:
        done = self.done_elsewhere + sum(share == 1 for share in self.shares.values())
        total = self.done_elsewhere + len(self.shares) + self.others.cases_left
        counts = [f"{done:,} of {total:,} cases done"]
        if under_way := sum(0 < share < 1 for share in self.shares.values()):
            # Cases take turns, so most of them end together.
            share = (self.done_elsewhere + sum(self.shares.values())) / total
            counts = [f"{share:.0%} measured", f"{under_way:,} of {total:,} cases under way", f"{done:,} done"]
        if self.failed:
            counts.append(f"{len(self.failed):,} not ok")
        start = "\r\x1b[K" if self.is_terminal else ""
        print(f"{start}gridmark: {', '.join(counts)}; {time}", end=end, file=sys.stderr, flush=True)
        self.shown = monotonic()
