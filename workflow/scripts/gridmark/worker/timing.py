"""Timing a call in its steady state."""

from collections.abc import Callable
from itertools import repeat
from math import ceil
from time import perf_counter

from gridmark.adapter import Call

# A sample lasts at least this long, so that reading the clock (some 50 ns) is lost in it.
SAMPLE_S = 0.5e-3
# Time spent on samples in one visit. More gains little: processes differ by more than samples do.
SAMPLING_S = 12e-3
# Warm-up lasts at least the first of these, and while times still fall, up to the second.
WARM_UP_S = (3e-3, 50e-3)
# Warm-up has settled once a batch is less than this much faster than the one before.
SETTLED = 0.03


class Timer:
    def __init__(self, call: Call, wait: Call | None, show_progress: Callable[[], None]) -> None:
        self.call, self.wait, self.show_progress = call, wait, show_progress

    def time(self, calls: int = 1) -> float:
        """Seconds per call, waiting for the device after each."""
        call, wait, loop = self.call, self.wait, repeat(None, calls)
        if wait is None:
            start = perf_counter()
            for _ in loop:
                call()
        else:
            start = perf_counter()
            for _ in loop:
                call()
                wait()
        seconds = perf_counter() - start
        self.show_progress()
        return seconds / calls

    def warm_up(self) -> float:
        """Call until the time stops falling, and return it."""
        calls, spent, previous = 1, 0.0, float("inf")
        while True:
            seconds = self.time(calls)
            spent += seconds * calls
            settled = spent >= WARM_UP_S[0] and seconds > previous * (1 - SETTLED)
            if settled or spent >= WARM_UP_S[1]:
                return seconds
            # Growing by steps keeps one freak reading from making a batch of minutes.
            calls, previous = min(calls * 8, max(1, int(2 * SAMPLE_S / seconds))), seconds

    def sample(self, calls: int) -> list[float]:
        samples, spent = [], 0.0
        while spent < SAMPLING_S:
            samples.append(self.time(calls))
            spent += samples[-1] * calls
        return samples


def calls_per_sample(call_s: float) -> int:
    return ceil(SAMPLE_S / call_s)
