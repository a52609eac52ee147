"""The table of results that `gridmark show` prints."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gridmark.analysis.contests import subject_of
from gridmark.base.numbers import counted, rounded, time_unit, with_interval
from gridmark.report.terminal import print_lines, print_table


def print_results(rows: pd.DataFrame, more_columns: Sequence[str], most: int | None) -> None:
    """A column that is the same in every row goes into the title, and one that is empty is left out."""
    first = rows[:most]
    records = first.to_dict("records")
    marks = {text: f"noisy {number}" for number, text in enumerate(first["advice"].dropna().unique(), 1)}
    columns = {
        "work": [subject_of(*work) for work in first[["workload", "dtype"]].fillna("").to_numpy()],
        "on": list(first["place"]),
        "case": list(first["case"]),
        "library": list(first["contender"]),
        "result>": list(map(_result, records)),
        "speed-up>": list(map(_speedup, records)),
        "over": [row["baseline"] if _speedup(row) else "" for row in records],
        **{f"{name}>": [_cell(row[name]) for row in records] for name in more_columns},
        "note": ["; ".join(filter(None, [_cell(row["reason"]), marks.get(row["advice"])])) for row in records],
    }
    title = counted(len(rows), "result")
    if len(first) < len(rows):
        title = f"The first {len(first):,} of {title} (--all prints the rest)"
    for name, words in {"work": " of", "on": " on", "over": "; speed-ups are over"}.items():
        if len(values := set(columns[name]) - {""}) == 1:
            title += f"{words} {values.pop()}"
            del columns[name]
    columns = {heading: cells for heading, cells in columns.items() if any(cells) or heading[:-1] in more_columns}
    print_table(title, list(columns), zip(*columns.values(), strict=True))
    if marks:
        print_lines("What to do", (f"{mark}: {text}" for text, mark in marks.items()))


def _result(row: dict[Any, Any]) -> str:
    if row["status"] != "ok":
        return str(row["status"])
    if pd.isna(row["median_s"]):
        return f"{with_interval(row['value'], row['value_low'], row['value_high'])} {row['unit']}"
    scale, unit = time_unit(row["median_s"])
    return f"{with_interval(*(row[name] / scale for name in ['median_s', 'low_s', 'high_s']))} {unit}"


def _speedup(row: dict[Any, Any]) -> str:
    if not row["speedup"] > 0 or row["library"] == row["baseline"]:
        return ""
    return with_interval(row["speedup"], row["speedup_low"], row["speedup_high"])


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return rounded(value) if isinstance(value, float) and value > 0 else str(value)
