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
    texts: int  # the number of leading columns that label a row


def write_tables(history: pd.DataFrame, folder: Path) -> None:
    summary = history[history["is_current"]]
    folder.mkdir(parents=True, exist_ok=True)
    all_contests = list(contests(summary))
    by_name: dict[str, list[Contest]] = {}
    for contest in all_contests:
        if contest.baseline:
            by_name.setdefault(f"{contest.workload}-{contest.dtype}", []).append(contest)
    for name, places in by_name.items():
        _write(folder / name, *_times(places))
    if all_contests:
        _write(folder / "rankings", *_rankings(all_contests))
    if scored := [contest for contest in all_contests if contest.is_scored]:
        _write(folder / "scores", *_scores(scored))
    (folder / "numbers.tex").write_text(macros(all_contests), encoding="utf-8")
    paragraph = methods(summary)
    (folder / "methods.tex").write_text(f"{latex_text(paragraph)}\n", encoding="utf-8")
    (folder / "methods.md").write_text(f"{markdown_text(paragraph)}\n", encoding="utf-8")


def _write(stem: Path, table: Table, data: pd.DataFrame) -> None:
    latex = "\n\n\\medskip\n".join(latex_table(*part) for part in _narrowed(table))
    stem.with_suffix(".tex").write_text(f"{latex}\n", encoding="utf-8")
    stem.with_suffix(".md").write_text(f"{markdown_table(table.headings, table.rows)}\n", encoding="utf-8")
    write_csv(data, stem.with_suffix(".csv"))


def _narrowed(table: Table) -> Iterator[Table]:
    """Split a wide table into several, each with the label columns."""
    for start in range(table.texts, len(table.headings), MOST_COLUMNS):
        headings, *rows = (
            row[: table.texts] + row[start : start + MOST_COLUMNS] for row in [table.headings, *table.rows]
        )
        yield Table(headings, rows, table.texts)


def _times(places: Sequence[Contest]) -> tuple[Table, pd.DataFrame]:
    """A table of times with one row per place and case, each in a suitable unit. Winners and ties are bold."""
    rows = with_leads(pd.concat([contest.rows for contest in places]), ["place", "case"])
    by_row = rows.groupby(["place", "case"])
    units = by_row["median_s"].transform("min").map(time_unit)
    scaled = (rows[column] / units.str[0].astype(float) for column in ["median_s", "low_s", "high_s"])
    time, half = zip(*map(supported, *scaled), strict=True)
    data = rows[["place", "case", "library"]].assign(time=time, plus_minus=half, unit=units.str[1])
    leads = (rows["won"] | rows["tied"]) & (by_row["cost"].transform("size") > 1)

    libraries = list(rows["library"].drop_duplicates().sort_values())
    shows_place = len(places) > 1 or not rows["verified"].all()
    headings = ["System", "Case", "Unit"] if shows_place else ["Case", "Unit"]
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for (place, case, library, *numbers, unit), is_bold in zip(data.itertuples(index=False), leads, strict=True):
        labels = (place, case, unit) if shows_place else (case, unit)
        text = plus_minus(*numbers)
        cells.setdefault(labels, {})[library] = Bold(text) if is_bold else text
    body = [[*labels, *(row.get(library, NO_RESULT) for library in libraries)] for labels, row in cells.items()]
    without_commas = {column: data[column].str.replace(",", "") for column in ["time", "plus_minus"]}
    return Table([*headings, *libraries], body, len(headings)), data.assign(**without_commas)


def _rankings(all_contests: Sequence[Contest]) -> tuple[Table, pd.DataFrame]:
    """Wins, ties and relative times over the cases that all contenders finished."""
    records = [
        [
            contest.subject,
            contest.place,
            standing.name,
            len(contest.shared_cases),
            standing.shared_wins,
            standing.shared_ties,
            standing.slowdown,
        ]
        for contest in all_contests
        for standing in contest.standings
    ]
    headings = ["Work", "On", "Contender", "Cases", "Won", "Tied", "Time"]
    data = pd.DataFrame(records, columns=["work", "place", "contender", "cases", "won", "tied", "time_over_best"])
    body = [[*map(str, cells), times(slowdown)] for *cells, slowdown in data.itertuples(index=False)]
    return Table(headings, body, 3), data.round(2)


def _scores(scored: Sequence[Contest]) -> tuple[Table, pd.DataFrame]:
    records = [
        [contest.subject, contest.place, standing.name, len(contest.shared_cases), *standing.score]
        for contest in scored
        for standing in contest.standings
    ]
    data = pd.DataFrame(records, columns=["work", "place", "contender", "cases", "score", "low", "high"])
    body = [[*map(str, row[:4]), plus_minus(*supported(*row[4:]))] for row in data.itertuples(index=False)]
    return Table(["Work", "On", "Contender", "Cases", "Score"], body, 3), data
