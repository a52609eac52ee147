"""From two sets of rounds to a ratio, its interval and a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridmark.base.errors import NOT_RUN
from gridmark.base.intervals import Interval, independent_ratio, paired_ratio
from gridmark.workloads import Case

# Worst first, each with the exit status that it gives.
VERDICTS = {"broken": 1, "slower": 1, "inconclusive": 3, "same": 0, "faster": 0}
# A row of the store, with its number of `rounds`; and their `round_times` if they alternated, or else its `time`.
Row = Mapping[str, Any]


@dataclass(frozen=True)
class Judge:
    threshold: float
    cases: int

    @property
    def confidence(self) -> float:
        """For each interval, so that all of them together hold with 95% (Bonferroni)."""
        return 1 - 0.05 / max(1, self.cases)

    def paired(self, old: Sequence[float], new: Sequence[float]) -> Interval:
        return paired_ratio(new, old, self.confidence)

    def unpaired(self, old: Interval, new: Interval) -> Interval:
        return independent_ratio(new, old, self.confidence)

    def proven(self, ratio: Interval) -> str | None:
        """The verdict, once the whole interval lies on one side of the threshold."""
        upper, lower = 1 + self.threshold, 1 / (1 + self.threshold)
        if ratio.low > upper:
            return "slower"
        if ratio.high < lower:
            return "faster"
        return "same" if lower <= ratio.low and ratio.high <= upper else None

    def final(self, ratio: Interval) -> str:
        """The verdict when there will be no more rounds: a change must be certain, and its size only likely."""
        upper, lower = 1 + self.threshold, 1 / (1 + self.threshold)
        if ratio.low > 1 and ratio.middle > upper:
            return "slower"
        if ratio.high < 1 and ratio.middle < lower:
            return "faster"
        return "same" if ratio.high <= upper else "inconclusive"


@dataclass(frozen=True)
class Comparison:
    case: Case
    old: Row | None
    new: Row | None
    verdict: str | None  # none where there is nothing to compare
    ratio: Interval | None = None  # new time over old
    reason: str | None = None

    @property
    def either(self) -> Row:
        return self.new or self.old or {}


def compare_rows(pairs: Sequence[tuple[Case, Row | None, Row | None]], judge: Judge, paired: bool) -> list[Comparison]:
    """Worst first."""
    found = [_compared(*pair, judge, paired) for pair in pairs]
    order = [*VERDICTS, None]
    return sorted(found, key=lambda each: (order.index(each.verdict), -each.ratio.middle if each.ratio else 0))


def is_ok(row: Row | None) -> bool:
    return row is not None and row["status"] == "ok"


def exit_status(comparisons: Sequence[Comparison]) -> int:
    """Of comparisons that are sorted worst first."""
    return VERDICTS[comparisons[0].verdict] if comparisons and comparisons[0].verdict else 2


def _compared(case: Case, old: Row | None, new: Row | None, judge: Judge, paired: bool) -> Comparison:
    if old and new and is_ok(old) and is_ok(new):
        if old["id"] == new["id"]:
            return Comparison(case, old, new, "same", Interval(1, 1, 1), "both hold the same measurement")
        ratio = (
            judge.paired(old["round_times"], new["round_times"]) if paired else judge.unpaired(old["time"], new["time"])
        )
        return Comparison(case, old, new, judge.final(ratio), ratio)
    if is_ok(old) or (_has_failed(new) and not _has_failed(old)):
        return Comparison(case, old, new, "broken", reason=_state(new))
    return Comparison(case, old, new, None, reason=f"OLD is {_state(old)}")


def _has_failed(row: Row | None) -> bool:
    return row is not None and row["status"] not in ("ok", *NOT_RUN)


def _state(row: Row | None) -> str:
    return f"{row['status']}: {row['reason']}" if row else "missing"
