"""A comparison as Markdown, and as CSV."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gridmark.analysis.gate import VERDICTS, Comparison, Result
from gridmark.base.numbers import counted, seconds
from gridmark.base.spreadsheets import write_csv
from gridmark.report.markup import markdown_table, markdown_text

WHERE = ["library", "device", "system", "threads"]
SET_UP = ["library", "version", "build", "kernel", "driver", "system", "threads"]


def markdown(comparisons: Sequence[Comparison], old: str, new: str, threshold: float) -> str:
    judged = [comparison for comparison in comparisons if comparison.verdict]
    counts = Counter(comparison.verdict for comparison in judged)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    parts = [f"## {markdown_text(new)} against {markdown_text(old)}: {tally or 'nothing to compare'}"]
    if judged:
        varying = [name for name in WHERE if len({comparison.either[name] for comparison in judged}) > 1]
        parts += [
            f"The ratio is the new time over the old, and the threshold is {threshold * 100:g}%. "
            "The intervals hold together with 95% confidence.",
            markdown_table(
                ["verdict", "case", "ratio", "low", "high", "old", "new", "rounds", "reason"],
                (_cells(comparison, varying) for comparison in judged),
            ),
        ]
    if skipped := [comparison for comparison in comparisons if not comparison.verdict]:
        first = f"{_name(skipped[0], WHERE[:2])}: {skipped[0].reason}"
        parts.append(f"Not compared: {counted(len(skipped), 'case')}, such as {markdown_text(first)}")
    if differences := _differences(comparisons):
        parts += ["### What differs between the set-ups", markdown_table(["", "old", "new"], differences)]
    elif judged:
        parts.append("Nothing that is recorded differs between the set-ups.")
    return "\n\n".join(parts)


def write_table(comparisons: Sequence[Comparison], path: Path) -> None:
    records = [
        {name: comparison.either[name] for name in WHERE}
        | {"case": comparison.case.label}
        | comparison.case.record
        | {"verdict": comparison.verdict}
        | dict(zip(["ratio", "low", "high"], comparison.ratio or [None] * 3, strict=True))
        | {
            "old_s": _time(comparison.old),
            "new_s": _time(comparison.new),
            "rounds": _rounds(comparison),
            "reason": comparison.reason,
        }
        for comparison in comparisons
        if comparison.verdict
    ]
    write_csv(pd.DataFrame(records).convert_dtypes(), path)


def _cells(comparison: Comparison, varying: Sequence[str]) -> list[object]:
    ratio = [f"{value:.3f}" for value in comparison.ratio] if comparison.ratio else [""] * 3
    times = [seconds(time) if (time := _time(row)) else "" for row in (comparison.old, comparison.new)]
    return [
        comparison.verdict,
        _name(comparison, varying),
        *ratio,
        *times,
        _rounds(comparison),
        comparison.reason or "",
    ]


def _name(comparison: Comparison, varying: Sequence[str]) -> str:
    where = (
        counted(comparison.either[name], "thread") if name == "threads" else comparison.either[name] for name in varying
    )
    return ", ".join([f"{comparison.case.workload} {comparison.case.dtype} {comparison.case.label}", *where])


def _time(row: Result | None) -> float | None:
    return float(row["call_s"]) if row and row["call_s"] else None


def _rounds(comparison: Comparison) -> int:
    return comparison.new["rounds"] if comparison.new else 0


def _differences(comparisons: Sequence[Comparison]) -> list[list[str]]:
    changes: dict[tuple[str, str, str], set[str]] = {}
    both = [(comparison.old, comparison.new) for comparison in comparisons if comparison.old and comparison.new]
    alike = {tuple(row[name] for row in pair for name in [*SET_UP, "provenance"]): pair for pair in both}
    for old, new in alike.values():
        before, after = _set_up(old), _set_up(new)
        for name in before | after:
            if before.get(name) != after.get(name):
                changes.setdefault((name, before.get(name, ""), after.get(name, "")), set()).add(new["library"])
    libraries = {new["library"] for _, new in both}
    return [
        [name if owners == libraries else f"{name} of {', '.join(sorted(owners))}", before, after]
        for (name, before, after), owners in changes.items()
    ]


def _set_up(row: Result) -> dict[str, str]:
    facts: dict[str, Any] = {name: row[name] for name in SET_UP}
    for name, value in json.loads(row["provenance"]).items():
        facts |= value if isinstance(value, dict) else {name: value}
    return {
        name: " ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in facts.items()
        if value is not None
    }
