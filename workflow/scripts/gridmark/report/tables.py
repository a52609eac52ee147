"""Tables for a paper, in LaTeX, Markdown and CSV. Numbers are rounded to what their intervals support."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gridmark.analysis.leads import with_leads
from gridmark.analysis.rankings import Contest, contests
from gridmark.base.numbers import plus_minus, supported, time_unit, times
from gridmark.base.spreadsheets import write_csv
from gridmark.report.macros import macros
from gridmark.report.markup import Bold, latex_table, latex_text, markdown_table, markdown_text
from gridmark.report.methods import methods

# More columns of numbers than this would not fit a page, so LaTeX gets them in several tables.
MOST_COLUMNS = 5
NO_RESULT = "–"


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    texts: int  # the columns at the left that name a row


def write_tables(history: pd.DataFrame, folder: Path) -> None:
    summary = history[history["is_current"]]
    folder.mkdir(parents=True, exist_ok=True)
    found = list(contests(summary))
    by_name: dict[str, list[Contest]] = {}
    for each in found:
        by_name.setdefault(f"{each.workload}-{each.dtype}", []).extend([each] if each.baseline else [])
    for name, alike in by_name.items():
        if alike:
            _write(folder / name, *_times(alike))
    if found:
        _write(folder / "rankings", *_rankings(found))
    if scored := [each for each in found if each.is_scored]:
        _write(folder / "scores", *_scores(scored))
    (folder / "numbers.tex").write_text(macros(found), encoding="utf-8")
    paragraph = methods(summary)
    (folder / "methods.tex").write_text(f"{latex_text(paragraph)}\n", encoding="utf-8")
    (folder / "methods.md").write_text(f"{markdown_text(paragraph)}\n", encoding="utf-8")


def _write(stem: Path, table: Table, data: pd.DataFrame) -> None:
    latex = "\n\n\\medskip\n".join(latex_table(*part) for part in _narrowed(table))
    stem.with_suffix(".tex").write_text(f"{latex}\n", encoding="utf-8")
    stem.with_suffix(".md").write_text(f"{markdown_table(table.headings, table.rows)}\n", encoding="utf-8")
    write_csv(data, stem.with_suffix(".csv"))


def _narrowed(table: Table) -> Iterator[Table]:
    for start in range(table.texts, len(table.headings), MOST_COLUMNS):
        headings, *rows = (
            each[: table.texts] + each[start : start + MOST_COLUMNS] for each in [table.headings, *table.rows]
        )
        yield Table(headings, rows, table.texts)


def _times(places: Sequence[Contest]) -> tuple[Table, pd.DataFrame]:
    """A row for each case and place, in a unit of its own. Those that lead or share the lead are bold."""
    rows = with_leads(pd.concat([each.rows for each in places]), ["place", "case"])
    by_row = rows.groupby(["place", "case"])
    units = by_row["median_s"].transform("min").map(time_unit)
    scaled = (rows[each] / units.str[0].astype(float) for each in ["median_s", "low_s", "high_s"])
    time, half = zip(*map(supported, *scaled), strict=True)
    data = rows[["place", "case", "library"]].assign(time=time, plus_minus=half, unit=units.str[1])
    leads = (rows["won"] | rows["tied"]) & (by_row["cost"].transform("size") > 1)

    libraries, has_places = (
        list(rows["library"].drop_duplicates().sort_values()),
        len(places) > 1 or not rows["verified"].all(),
    )
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for (place, case, library, *numbers, unit), is_bold in zip(data.itertuples(index=False), leads, strict=True):
        text = plus_minus(*numbers)
        cells.setdefault((*[place] * has_places, case, unit), {})[library] = Bold(text) if is_bold else text
    body = [[*names, *(own.get(each, NO_RESULT) for each in libraries)] for names, own in cells.items()]
    plain = data.assign(**{each: data[each].str.replace(",", "") for each in ["time", "plus_minus"]})
    return Table([*["System"] * has_places, "Case", "Unit", *libraries], body, 2 + has_places), plain


def _rankings(found: Sequence[Contest]) -> tuple[Table, pd.DataFrame]:
    """Over the cases that all contenders finished."""
    records = [
        [
            contest.subject,
            contest.place,
            each.name,
            len(contest.shared_cases),
            each.shared_wins,
            each.shared_ties,
            each.slowdown,
        ]
        for contest in found
        for each in contest.standings
    ]
    headings = ["Work", "On", "Contender", "Cases", "Won", "Tied", "Time"]
    data = pd.DataFrame(records, columns=["work", "place", "contender", "cases", "won", "tied", "time_over_best"])
    body = [[*map(str, each), times(slowdown)] for *each, slowdown in data.itertuples(index=False)]
    return Table(headings, body, 3), data.round(2)


def _scores(found: Sequence[Contest]) -> tuple[Table, pd.DataFrame]:
    records = [
        [contest.subject, contest.place, each.name, len(contest.shared_cases), *each.score]
        for contest in found
        for each in contest.standings
    ]
    data = pd.DataFrame(records, columns=["work", "place", "contender", "cases", "score", "low", "high"])
    body = [[*map(str, each[:4]), plus_minus(*supported(*each[4:]))] for each in data.itertuples(index=False)]
    return Table(["Work", "On", "Contender", "Cases", "Score"], body, 3), data
