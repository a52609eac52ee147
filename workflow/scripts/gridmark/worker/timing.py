"""Timing a call in its steady state."""

from bisect import bisect
from collections.abc import Callable
from itertools import accumulate, pairwise, repeat
from math import ceil
from statistics import median
from time import perf_counter
from typing import NamedTuple

from gridmark.adapter import Call
from gridmark.base.errors import Failure

# A sample lasts at least this long, so that reading the clock (some 50 ns) is lost in it.
SAMPLE_S = 0.5e-3
# In throughput mode it lasts this long, so that the one wait at its end is lost in it too.
QUEUED_SAMPLE_S = 5e-3
# The least time spent on samples in one visit. More would gain little, since processes differ by more than samples do.
SAMPLING_S = 5e-3
# Warm-up is cut into this many stretches of equal length, and their medians are compared.
STRETCHES = 8
# A stretch this much slower than the last has not settled.
DRIFT = 0.03
LONGEST_WARM_UP_S = 3
# Calls that are also timed one by one in a visit. Six rounds of them are enough for a 99th percentile.
SINGLE_CALLS = 170


class WarmUp(NamedTuple):
    call_s: float
    settled_s: float  # how long it took the time to stop falling


class Timer:
    """`evict` empties the caches before each call. With `queued`, a sample waits for the device only once."""

    def __init__(
        self,
        call: Call,
        wait: Call | None,
        show_progress: Callable[[], None],
        queued: bool = False,
        evict: Call | None = None,
    ) -> None:
        self.call, self.wait, self.show_progress = call, wait, show_progress
        self.queued, self.evict = queued, evict
        self.sampling_s = SAMPLING_S
        self.result: object = None  # of the last call
        self.calls_made = 0
        # Alters one element of the output before a loop, and returns a test of whether the loop has rewritten it.
        self.mark: Callable[[], Callable[[], bool]] | None = None

    def time(self, calls: int = 1) -> float:
        """Time a loop of calls, and return the seconds per call."""
        self.result = result = None
        call, wait, loop = self.call, self.wait, repeat(None, calls)
        is_rewritten = self.mark() if self.mark else None
        if self.evict:
            self.evict()
        if wait and not self.queued:
            start = perf_counter()
            for _ in loop:
                result = call()
                wait()
        else:
            start = perf_counter()
            for _ in loop:
                result = call()
            if wait:
                wait()
        seconds = perf_counter() - start
        if is_rewritten and not is_rewritten():
            raise Failure(
                "wrong",
                "a timed call had not written all of its output when it returned; "
                "compute everything in every call, and wait for any thread or stream",
            )
        self.result = result
        self.calls_made += calls
        self.show_progress()
        return seconds / calls

    def calls_per_sample(self, call_s: float) -> int:
        return 1 if self.evict else ceil((QUEUED_SAMPLE_S if self.queued else SAMPLE_S) / call_s)

    def warm_up(self, calls_so_far: list[float], at_least_s: float) -> WarmUp:
        """Keep calling for `at_least_s`, the times of the last calls included, and double that while the time falls."""
        times, ends = list(calls_so_far), list(accumulate(calls_so_far))
        calls, start = 1, perf_counter() - ends[-1]
        while True:
            while ends[-1] < at_least_s or len(times) < 2:
                # Grow the loop by at most 8 times, or one freak short reading could start a loop of minutes.
                calls = min(calls * 8, self.calls_per_sample(times[-1]))
                times.append(self.time(calls))
                ends.append(perf_counter() - start)
            starts, medians = _stretches(times, ends)
            # The first stretch that is as fast as the last. Slower ones after it are noise.
            settled = next(i for i, time in enumerate(medians) if time <= medians[-1] * (1 + DRIFT))
            if settled < len(medians) / 2 or ends[-1] >= LONGEST_WARM_UP_S:
                return WarmUp(medians[-1], starts[settled])
            at_least_s = 2 * ends[-1]

    def sample(self, calls: int) -> list[float]:
        samples: list[float] = []
        end = perf_counter() + self.sampling_s
        while not samples or perf_counter() < end:
            samples.append(self.time(calls))
        return samples

    def single_calls(self, call_s: float) -> list[float]:
        """Time calls one by one, for percentiles: a loop averages its slow calls away."""
        return [self.time() for _ in range(int(min(SINGLE_CALLS / SAMPLING_S, 1 / 3 / call_s) * self.sampling_s))]

    def overhead(self, calls: int) -> float:
        """What a call that does nothing costs in the same loop."""
        empty = Timer(tuple, self.wait, self.show_progress, self.queued)
        return median(empty.time(min(calls, 100)) for _ in range(3))


def _stretches(times: list[float], ends: list[float]) -> tuple[list[float], list[float]]:
    """When each stretch starts, and its median time. There are at least two, and none is empty."""
    inner = (bisect(ends, ends[-1] * i / STRETCHES) for i in range(1, STRETCHES))
    cuts = sorted({0, len(times), *(min(max(1, cut), len(times) - 1) for cut in inner)})
    return [0, *(ends[cut - 1] for cut in cuts[1:-1])], [median(times[a:b]) for a, b in pairwise(cuts)]
