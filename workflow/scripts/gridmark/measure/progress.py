"""How far measuring has come. It is redrawn between visits, never during one."""

import sys
from collections.abc import Iterable
from time import monotonic
from typing import Self

from gridmark.base.numbers import duration
from gridmark.measure.measurement import Measurement
from gridmark.plan.forecast import Forecast
from gridmark.plan.survey import Wanted

# Seconds between updates, on a terminal and in a log.
TERMINAL_S, LOG_S = 0.5, 10
# Forecasting walks over every case. This keeps it to a hundredth of the time.
CASES_FORECAST_PER_S = 2000
# The forecast is trusted as much as this many seconds of experience.
TRUST_S = 10


class Progress:
    def __init__(self, forecast: Forecast, left: Iterable[Wanted], done: int = 0) -> None:
        """The counts are those of the whole run, of which this process may measure a part."""
        self.forecast = forecast
        self.shares = dict.fromkeys(left, 0.0)  # how much of each case is done
        self.done_elsewhere = done
        self.failed: set[Wanted] = set()
        self.is_terminal = sys.stderr.isatty()
        self.started = self.shown = monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._print(f"took {duration(monotonic() - self.started)}", end="\n")

    def skip(self, stored: Iterable[Wanted]) -> None:
        for each in stored:
            del self.shares[each]
            self.done_elsewhere += 1

    def show(self, measurement: Measurement) -> None:
        wanted = measurement.wanted
        if measurement.call_s:
            self.forecast.learn(wanted, measurement.call_s)
        if measurement.failure:
            self.failed.add(wanted)
        self.shares[wanted] = 1 if measurement.is_finished else min(0.9, measurement.progress)
        pause = max(TERMINAL_S if self.is_terminal else LOG_S, len(self.shares) / CASES_FORECAST_PER_S)
        if monotonic() - self.shown > pause:
            self._print(self._outlook(), end="" if self.is_terminal else "\n")

    def _outlook(self) -> str:
        work = [(self.forecast.seconds(each), share) for each, share in self.shares.items() if each not in self.failed]
        done_s = sum(seconds * share for seconds, share in work)
        pace = (monotonic() - self.started + TRUST_S) / (done_s + TRUST_S)
        left_s = pace * (sum(seconds for seconds, _ in work) - done_s)
        return f"{duration(monotonic() - self.started)} so far, about {duration(left_s)} left"

    def _print(self, time: str, end: str) -> None:
        done, under_way = (
            sum(each == 1 for each in self.shares.values()),
            sum(0 < each < 1 for each in self.shares.values()),
        )
        counts = [f"{done + self.done_elsewhere:,} of {len(self.shares) + self.done_elsewhere:,} cases done"]
        counts += [
            f"{count:,} {what}" for count, what in [(under_way, "under way"), (len(self.failed), "not ok")] if count
        ]
        start = "\r\x1b[K" if self.is_terminal else ""
        print(f"{start}gridmark: {', '.join(counts)}; {time}", end=end, file=sys.stderr, flush=True)
        self.shown = monotonic()
