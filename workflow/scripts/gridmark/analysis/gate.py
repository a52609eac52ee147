"""The upgrade gate: from two sets of rounds to a ratio, its interval and a verdict."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridmark.analysis.cases import stored_case
from gridmark.base.errors import NOT_RUN
from gridmark.base.intervals import Interval, Rounds, independent_ratio, paired_ratio
from gridmark.store.schema import Row, columns_of
from gridmark.worker.record import rounds_of
from gridmark.workloads import Case

# Worst first, each with the exit status that it gives.
VERDICTS = {"broken": 1, "slower": 1, "inconclusive": 3, "same": 0, "faster": 0}
# A stored row's columns, plus its number of `rounds` and either their `round_times` or its intervals `time` and
# `adjusted`.
type Result = Mapping[str, Any]


@dataclass(frozen=True)
class Judge:
    threshold: float
    cases: int

    @property
    def confidence(self) -> float:
        """The confidence of each interval, such that all of them hold together with 95% (Bonferroni)."""
        return 1 - 0.05 / max(1, self.cases)

    def paired(self, old: Rounds, new: Rounds) -> Interval:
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
        """The verdict after the last round. The interval must exclude 1, and its middle pass the threshold."""
        upper, lower = 1 + self.threshold, 1 / (1 + self.threshold)
        if ratio.low > 1 and ratio.middle > upper:
            return "slower"
        if ratio.high < 1 and ratio.middle < lower:
            return "faster"
        return "same" if ratio.high <= upper else "inconclusive"


@dataclass(frozen=True)
class Comparison:
    case: Case
    old: Result | None
    new: Result | None
    verdict: str | None  # none where there is nothing to compare
    ratio: Interval | None = None  # new time over old
    reason: str | None = None

    @property
    def either(self) -> Result:
        """The new result, or the old if there is no new one."""
        return self.new or self.old or {}


def compare_alternated(pairs: Sequence[tuple[Row, Row]], judge: Judge) -> list[Comparison]:
    """Compare old and new rows whose rounds were measured in alternation."""

    def result(row: Row) -> Result:
        return columns_of(row) | {"rounds": len(row.visits), "round_times": rounds_of(row.visits)}

    return compare_results([(result(old), result(new)) for old, new in pairs], judge, paired=True)


def compare_results(
    pairs: Sequence[tuple[Result | None, Result | None]], judge: Judge, paired: bool
) -> list[Comparison]:
    """Compare each old result with its new one, and sort the worst first."""
    order = [*VERDICTS, None]
    return sorted(
        (_compared(old, new, judge, paired) for old, new in pairs),
        key=lambda comparison: (order.index(comparison.verdict), -comparison.ratio.middle if comparison.ratio else 0),
    )


def is_ok(row: Result | None) -> bool:
    return row is not None and row["status"] == "ok"


def exit_status(comparisons: Sequence[Comparison]) -> int:
    """The command's exit status, from comparisons that are sorted worst first."""
    return VERDICTS[comparisons[0].verdict] if comparisons and comparisons[0].verdict else 2


def _compared(old: Result | None, new: Result | None, judge: Judge, paired: bool) -> Comparison:
    case = stored_case((either := new or old or {})["case_id"], json.loads(either["parameters"]))
    if old and new and is_ok(old) and is_ok(new):
        if old["id"] == new["id"]:
            return Comparison(case, old, new, "same", Interval(1, 1, 1), "both hold the same measurement")
        if paired:
            ratio = judge.paired(old["round_times"], new["round_times"])
        else:
            time = "adjusted" if old["reference_state"] and old["reference_state"] == new["reference_state"] else "time"
            ratio = judge.unpaired(old[time], new[time])
        return Comparison(case, old, new, judge.final(ratio), ratio)
    if is_ok(old) or (_has_failed(new) and not _has_failed(old)):
        return Comparison(case, old, new, "broken", reason=_state(new))
    return Comparison(case, old, new, None, reason=f"OLD is {_state(old)}")


def _has_failed(row: Result | None) -> bool:
    return row is not None and row["status"] not in ("ok", *NOT_RUN)


def _state(row: Result | None) -> str:
    return f"{row['status']}: {row['reason']}" if row else "missing"
