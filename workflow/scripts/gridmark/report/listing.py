"""The table of results that `gridmark show` prints."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gridmark.analysis.shortfalls import case_names
from gridmark.base.numbers import counted, ratios, rounded, time_unit, with_interval
from gridmark.report.terminal import print_table


def print_results(rows: pd.DataFrame, more_columns: Sequence[str], most: int | None) -> None:
    """A column that is the same in every row goes into the title, and one that is empty is left out."""
    first = rows[:most]
    records = first.to_dict("records")
    columns = {
        "on": list(first["place"]),
        "case": list(case_names(first)),
        "library": list(first["contender"]),
        "result>": list(map(_result, records)),
        "speed-up>": list(map(_speedup, records)),
        "over": [row["baseline"] if _speedup(row) else "" for row in records],
        **{f"{name}>": [_cell(row[name]) for row in records] for name in more_columns},
        "note": list(map(_note, records)),
    }
    title = counted(len(rows), "result")
    if len(first) < len(rows):
        title = f"The first {len(first):,} of {title} (--all prints the rest)"
    for name in ["on", "over"]:
        if len(values := set(columns[name]) - {""}) == 1:
            title += f" on {values.pop()}" if name == "on" else f"; speed-ups are over {values.pop()}"
            del columns[name]
    columns = {heading: cells for heading, cells in columns.items() if any(cells) or heading[:-1] in more_columns}
    print_table(title, list(columns), zip(*columns.values(), strict=True))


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
    middle, low, high = ratios(row["speedup"], row["speedup_low"], row["speedup_high"])
    return f"{middle}× ({low} to {high})" if row["speedup_low"] < row["speedup_high"] else f"{middle}×"


def _note(row: dict[Any, Any]) -> str:
    notes = [row["reason"], f"noisy: {row['advice']}" if row["noisy"] else None]
    return "; ".join(str(note) for note in notes if pd.notna(note))


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return rounded(value) if isinstance(value, float) and value > 0 else str(value)
