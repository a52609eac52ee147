"""Shortcuts that leave a correct result, so that only times show them.

Each test gives the library many tries, and ends at the first signs of honest work. Noise then costs time, but does
not condemn anyone.
"""

from collections.abc import Callable
from itertools import count
from time import perf_counter

from gridmark.base.errors import Failure
from gridmark.machine import linux
from gridmark.worker.calls import Calls, CheckedCall

# A library is refused after this many suspicious tries. Tries in which it had to wait for a CPU do not count, and
# after this many of those, or this long, the test ends without a verdict.
SUSPICIOUS_TRIES, DISTURBED_TRIES, DISTURBED_S = 8, 100, 0.5
# A library caches results if a call on new inputs takes this many times as long as one on repeated inputs, plus a
# delay that the processor's own caches and branch predictor can explain.
CACHE_RATIO, CACHE_DELAY_S = 1.5, 5e-6
# A call that follows a copy finds caches cold and threads asleep. That explains this ratio and delay, and no more.
COLD_RATIO, WAKING_S = 10, 0.5e-3
# A copy may take this many times as long as before the library had the case, plus a share of a call and this delay.
COPY_RATIO, CALL_SHARE, COPY_DELAY_S = 3, 0.25, 50e-6
# A returned array may have to be transposed as it is copied.
RETURNED_COPY_RATIO = 10


def refuse_cached_results(calls: Calls) -> None:
    """Time calls on inputs never seen before, and then on the same ones. Both follow the same work."""
    attempts = count(1)

    def time(attempt: int) -> float:
        calls.buffers.upload(calls.case.varied(calls.operands.inputs, attempt))
        return calls.timer.time()

    def look() -> tuple[float, str]:
        attempt = next(attempts)
        time(attempt - 1)  # so that both calls follow a call, with the caches as warm
        new_s, repeated_s = time(attempt), time(attempt)
        seen = f"a call on new inputs takes {new_s / repeated_s:,.1f} times as long as a repeated one"
        return new_s - CACHE_RATIO * repeated_s - CACHE_DELAY_S, seen

    if seen := _persisting(look, honest_tries=2):
        raise Failure("wrong", f"serves cached results: {seen}; compute everything in every call")


def refuse_idle_loop(calls: Calls, checked: CheckedCall, loop_call_s: float) -> None:
    """Catch a kernel that works only when it guesses that it is being checked."""

    def excess_s(checked: CheckedCall, loop_call_s: float) -> float:
        return checked.call_s - COLD_RATIO * loop_call_s - WAKING_S - 2 * checked.upload_s

    def look() -> tuple[float, str]:
        checked = calls.spot_check()
        now_s = min(calls.timer.time(calls.timer.calls_per_sample(loop_call_s)) for _ in range(2))
        return excess_s(checked, now_s), f"a checked call takes {checked.call_s / now_s:,.0f} times as long as others"

    if excess_s(checked, loop_call_s) > 0 and (seen := _persisting(look)):
        raise Failure("wrong", f"skips work in the timed loop: {seen}; compute everything in every call")


def refuse_work_in_copy(copy: str, calls: Calls, checked: CheckedCall) -> None:
    """`copy` is upload or download. It is compared with copies made before the library was given the case."""
    plain_s = getattr(calls.plain_copies, f"{copy}_s")
    ratio = RETURNED_COPY_RATIO if calls.is_returned and copy == "download" else COPY_RATIO

    def look(checked: CheckedCall) -> tuple[float, str]:
        seconds = getattr(checked, f"{copy}_s")
        seen = f"the {copy} takes {seconds * 1e3:.2g} ms, and a plain copy {plain_s * 1e3:.2g} ms"
        return seconds - ratio * plain_s - COPY_DELAY_S - CALL_SHARE * checked.call_s, seen

    if look(checked)[0] > 0 and (seen := _persisting(lambda: look(calls.spot_check()))):
        raise Failure("wrong", f"works outside the timed call: {seen}; finish within the call, or in `wait`")


def _persisting(look: Callable[[], tuple[float, str]], honest_tries: int = 1) -> str | None:
    """`look` gives the seconds by which something was too slow, and words for that. Return those if it stays so."""
    suspicious, honest, disturbed = 0, 0, list[float]()
    while honest < honest_tries and len(disturbed) < DISTURBED_TRIES and sum(disturbed) < DISTURBED_S:
        start, waited_s = perf_counter(), linux.seconds_waited_for_cpus()
        excess_s, seen = look()
        if linux.seconds_waited_for_cpus() - waited_s > abs(excess_s) / 2:
            disturbed.append(perf_counter() - start)
        elif excess_s <= 0:
            honest += 1
        elif (suspicious := suspicious + 1) == SUSPICIOUS_TRIES:
            return seen
    return None
