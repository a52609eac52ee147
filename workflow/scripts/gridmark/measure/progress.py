"""How far measuring has come. It is redrawn between visits, never during one."""

import sys
from collections.abc import Iterable
from time import monotonic
from typing import Self

from gridmark.forecast import Forecast, duration
from gridmark.measure.measurement import Measurement
from gridmark.plan import Wanted

# Seconds between updates, on a terminal and in a log.
TERMINAL_S, LOG_S = 0.5, 10
# Forecasting walks over every case that is left. This keeps it to a hundredth of the time.
CASES_FORECAST_PER_S = 2000


class Progress:
    def __init__(self, forecast: Forecast, left: Iterable[Wanted], done: int = 0) -> None:
        """The counts are those of the whole run, of which this process may measure a part."""
        self.forecast = forecast
        self.left = set(left)
        self.total = len(self.left) + done
        self.under_way: dict[Wanted, float] = {}  # the seconds spent so far
        self.failed = 0
        self.is_terminal = sys.stderr.isatty()
        self.started = self.shown = monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._print(f"took {duration(monotonic() - self.started)}", end="\n")

    def skip(self, stored: Iterable[Wanted]) -> None:
        self.left.difference_update(stored)

    def show(self, measurement: Measurement) -> None:
        if (wanted := measurement.wanted) not in self.left:
            return
        if measurement.call_s:
            self.forecast.learn(wanted, measurement.call_s)
        self.under_way[wanted] = sum(visit["elapsed_s"] for visit in measurement.visits)
        if measurement.is_finished:
            self.left.remove(wanted)
            del self.under_way[wanted]
            self.failed += bool(measurement.failure)
        pause = max(TERMINAL_S if self.is_terminal else LOG_S, len(self.left) / CASES_FORECAST_PER_S)
        if monotonic() - self.shown > pause:
            self._print(f"about {duration(self._seconds_left())} left", end="" if self.is_terminal else "\n")

    def _seconds_left(self) -> float:
        forecasts = ((self.forecast.seconds(each), self.under_way.get(each, 0)) for each in self.left)
        # A case that has outlasted its forecast is noisy, and has some rounds to go.
        return sum(max(whole - spent, whole / 3) for whole, spent in forecasts)

    def _print(self, time: str, end: str) -> None:
        counts = f"{self.total - len(self.left):,} of {self.total:,} cases done"
        details = [f"{len(self.under_way):,} under way"] * bool(self.under_way)
        details += [f"{self.failed:,} not ok"] * bool(self.failed)
        start = "\r\x1b[K" if self.is_terminal else ""
        print(f"{start}gridmark: {', '.join([counts, *details])}; {time}", end=end, file=sys.stderr, flush=True)
        self.shown = monotonic()
