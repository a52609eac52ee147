"""A comparison as Markdown, and as CSV."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gridmark.analysis.gate import VERDICTS, Comparison, Row
from gridmark.base.numbers import counted, seconds
from gridmark.base.spreadsheets import write_csv
from gridmark.report.markup import markdown_table, markdown_text

RUNNER = ["library", "device", "system", "threads"]
SET_UP = ["library", "version", "build", "kernel", "driver", "system", "threads"]


def markdown(comparisons: Sequence[Comparison], old: str, new: str, threshold: float) -> str:
    judged = [each for each in comparisons if each.verdict]
    counts = Counter(each.verdict for each in judged)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    parts = [f"## {markdown_text(new)} against {markdown_text(old)}: {tally or 'nothing to compare'}"]
    if judged:
        varying = [name for name in RUNNER if len({each.either[name] for each in judged}) > 1]
        parts += [
            f"The ratio is the new time over the old, and the threshold is {threshold * 100:g}%. "
            "The intervals hold together with 95% confidence.",
            markdown_table(
                ["verdict", "case", "ratio", "low", "high", "old", "new", "rounds", "reason"],
                (_cells(each, varying) for each in judged),
            ),
        ]
    if skipped := [each for each in comparisons if not each.verdict]:
        first = f"{_name(skipped[0], RUNNER[:2])}: {skipped[0].reason}"
        parts.append(f"Not compared: {counted(len(skipped), 'case')}, such as {markdown_text(first)}")
    if differences := _differences(comparisons):
        parts += ["### What differs between the set-ups", markdown_table(["", "old", "new"], differences)]
    elif judged:
        parts.append("Nothing that is recorded differs between the set-ups.")
    return "\n\n".join(parts)


def write_table(comparisons: Sequence[Comparison], path: Path) -> None:
    records = [
        {name: each.either[name] for name in RUNNER}
        | {"case": each.case.label}
        | each.case.record
        | {"verdict": each.verdict}
        | dict(zip(["ratio", "low", "high"], each.ratio or [None] * 3, strict=True))
        | {"old_s": _time(each.old), "new_s": _time(each.new), "rounds": _rounds(each), "reason": each.reason}
        for each in comparisons
        if each.verdict
    ]
    write_csv(pd.DataFrame(records).convert_dtypes(convert_string=False), path)


def _cells(each: Comparison, varying: Sequence[str]) -> list[object]:
    ratio = [f"{value:.3f}" for value in each.ratio] if each.ratio else [""] * 3
    times = [seconds(time) if (time := _time(row)) else "" for row in (each.old, each.new)]
    return [each.verdict, _name(each, varying), *ratio, *times, _rounds(each), each.reason or ""]


def _name(each: Comparison, varying: Sequence[str]) -> str:
    runner = (counted(each.either[name], "thread") if name == "threads" else each.either[name] for name in varying)
    return ", ".join([f"{each.case.workload} {each.case.dtype} {each.case.label}", *runner])


def _time(row: Row | None) -> float | None:
    return float(row["call_s"]) if row and row["call_s"] else None


def _rounds(each: Comparison) -> int:
    return each.new["rounds"] if each.new else 0


def _differences(comparisons: Sequence[Comparison]) -> list[list[str]]:
    changes: dict[tuple[str, str, str], set[str]] = {}
    both = [(each.old, each.new) for each in comparisons if each.old and each.new]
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


def _set_up(row: Row) -> dict[str, str]:
    facts: dict[str, Any] = {name: row[name] for name in SET_UP}
    for name, value in json.loads(row["provenance"]).items():
        facts |= value if isinstance(value, dict) else {name: value}
    return {
        name: " ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in facts.items()
        if value is not None
    }
