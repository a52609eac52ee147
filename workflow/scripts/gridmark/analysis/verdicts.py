"""What `gridmark check` concludes about a candidate."""

from dataclasses import dataclass
from math import isfinite

from gridmark.base.intervals import Interval, repeatable_ratio
from gridmark.store.schema import Row
from gridmark.worker.record import rounds_of


@dataclass(frozen=True)
class Verdict:
    """The fields are the keys of `--json`."""

    candidate: str
    status: str
    reason: str | None
    median_s: float | None
    speedup: float | None  # the reference's time over the candidate's
    speedup_low: float | None
    speedup_high: float | None
    error: float | None


def verdict_on(candidate: Row, reference: Row) -> Verdict:
    """From two rows whose rounds were measured in alternation. The reference may have had more of them."""
    speedup, reason = Interval(None, None, None), candidate.reason
    if candidate.status == reference.status == "ok":
        over, under = (rounds_of(row.visits[: len(candidate.visits)], adjusted=True) for row in (reference, candidate))
        speedup = Interval(*map(float, repeatable_ratio(over, under)))
    elif candidate.status == "ok":
        reason = f"it has no speed-up, because the reference is {reference.status}: {reference.reason}"
    error = candidate.error if candidate.error is not None and isfinite(candidate.error) else None
    return Verdict(candidate.library, candidate.status, reason, candidate.call_s, *speedup, error)
