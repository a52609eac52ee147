"""Tables for a paper, in LaTeX, Markdown and CSV. Numbers are rounded to what their intervals support."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pandas as pd

from gridmark.analysis.contenders import shown
from gridmark.analysis.contests import Contest, contests
from gridmark.analysis.filters import chosen
from gridmark.base.errors import say
from gridmark.base.numbers import with_interval
from gridmark.base.spreadsheets import write_csv
from gridmark.config.figure_kinds import DeclaredTable
from gridmark.report.case_tables import case_table
from gridmark.report.latex import latex_text
from gridmark.report.macros import macros
from gridmark.report.markup import NO_RESULT, Bold, Table, markdown_text
from gridmark.report.methods import methods
from gridmark.report.wording import speedup_text

RANKINGS = (
    "The time of each contender over that of the first, as a geometric mean over the cases that the two share, with "
    "its 95% interval. Bold marks the winner, or all that tie. "
    "A case is won by the only one that no rival clearly beats."
)


def write_tables(history: pd.DataFrame, folder: Path, declared: Sequence[DeclaredTable] = ()) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = shown(history).reset_index(drop=True)
    all_contests = contests(rows)
    tables = dict(_default_tables(all_contests, rows))
    for asked in declared:
        if not (made := dict(_declared_tables(asked, rows))):
            say(f"no stored result gives the table {asked.name} anything to show")
        tables |= made
    texts = {"numbers.tex": macros(all_contests, {name: table.caption for name, table in tables.items()})}
    for name, table in tables.items():
        texts |= {f"{name}.tex": table.latex(), f"{name}.md": table.markdown()}
        write_csv(table.data, folder / f"{name}.csv")
    paragraph = methods(rows, all_contests)
    texts |= {"methods.tex": latex_text(paragraph), "methods.md": markdown_text(paragraph)}
    for name, text in texts.items():
        (folder / name).write_text(f"{text.rstrip()}\n", encoding="utf-8")


def _default_tables(all_contests: Sequence[Contest], rows: pd.DataFrame) -> Iterator[tuple[str, Table]]:
    for subject, places, others in _by_subject(all_contests, rows):
        yield subject, case_table("times", places, others)
    # Of several method versions the newest comes first, and it alone gets the table.
    for contest in reversed(all_contests):
        if contest.is_across_systems and contest.has_times and contest.answer.duel:
            yield f"{contest.workload}-{contest.dtype}-systems", case_table("times", [contest], rows[:0])
    if all_contests:
        yield "rankings", _rankings(all_contests)
    if any(contest.answer.duel for contest in all_contests):
        yield "pairs", _pairs(all_contests)
    if scored := [contest for contest in all_contests if contest.is_scored]:
        yield "scores", _scores(scored)


def _declared_tables(table: DeclaredTable, rows: pd.DataFrame) -> Iterator[tuple[str, Table]]:
    """Its name has the workload and dtype only if several pass the filter."""
    wanted = chosen(rows, table.filter)
    if table.kind == "speedup":  # the baseline stays, whichever libraries are asked for
        cases = chosen(rows, {key: values for key, values in table.filter.items() if key not in ("library", "version")})
        wanted = cases[cases.index.isin(wanted.index) | (cases["library"] == (table.baseline or cases["baseline"]))]
    found = contests(wanted, table.baseline)
    if table.kind == "rankings":
        yield from [(f"{table.name}-rankings", _rankings(found))] if found else []
        return
    subjects = list(_by_subject(found, wanted))
    for subject, places, others in subjects:
        name = "-".join([table.name, *[subject] * (len(subjects) > 1), table.kind])
        yield name, case_table(table.kind, places, others)


def _by_subject(found: Sequence[Contest], rows: pd.DataFrame) -> Iterator[tuple[str, list[Contest], pd.DataFrame]]:
    """For each workload and dtype: its name, its contest in each place, and its rows that are not `ok`."""
    others = rows[rows["status"] != "ok"]
    in_places = (contest for contest in found if contest.has_times and not contest.is_across_systems)
    for (workload, dtype), places in groupby(in_places, lambda contest: (contest.workload, contest.dtype)):
        yield f"{workload}-{dtype}", list(places), others[(others["workload"] == workload) & (others["dtype"] == dtype)]


def _rankings(found: Sequence[Contest]) -> Table:
    body, records = [], []
    for contest in found:
        for rank, standing in enumerate(contest.standings):
            # The first's speed-up over a contender is that contender's time over the first's.
            duel, leads = contest.duel(contest.ranked[0], standing.name), standing.name in contest.answer.leaders
            is_unit = rank == 0 and contest.answer.duel is not None
            counts = [standing.finished, standing.wins, standing.ties]
            against = [speedup_text(duel), f"{duel.cases:,}"] if duel else ["1.00" if is_unit else NO_RESULT, NO_RESULT]
            name = Bold(standing.name) if leads else standing.name
            body.append([contest.subject, contest.place, name, *(f"{count:,}" for count in counts), *against])
            time = duel.speedup if duel else [1.0 if is_unit else None] * 3
            records.append([contest.subject, contest.place, standing.name, *counts, *time, duel and duel.cases, leads])
    columns = ["work", "place", "contender", "cases", "won", "tied", "time_over_best", "low", "high", "shared", "leads"]
    data = pd.DataFrame(records, columns=columns).astype({"shared": "Int64"})
    return Table(
        ["Work", "On", "Contender", "Cases", "Won", "Tied", "Relative time", "Shared"], body, 3, RANKINGS, data
    )


def _pairs(found: Sequence[Contest]) -> Table:
    body, records = [], []
    for contest in found:
        for duel in contest.duels():
            labels = [contest.subject, contest.place, duel.first, duel.second]
            body.append([*labels, speedup_text(duel), f"{duel.cases:,}"])
            records.append([*labels, *duel.speedup, duel.cases, duel.faster, duel.slower, duel.paired])
    columns = ["work", "place", "first", "second", "speedup", "low", "high", "shared", "faster", "slower", "paired"]
    caption = "The speed-up of the first over the second, as a geometric mean over the cases that they share."
    headings = ["Work", "On", "First", "Second", "Speed-up", "Shared"]
    return Table(headings, body, 4, caption, pd.DataFrame(records, columns=columns))


def _scores(scored: Sequence[Contest]) -> Table:
    records = [
        [contest.subject, contest.place, standing.name, len(contest.shared_cases), *standing.score]
        for contest in scored
        for standing in contest.standings
        if standing.score
    ]
    data = pd.DataFrame(records, columns=["work", "place", "contender", "cases", "score", "low", "high"])
    body = [[*map(str, row[:4]), with_interval(*row[4:])] for row in data.itertuples(index=False)]
    caption = "The geometric mean of calls per second over the cases that all finished, with its 95% interval."
    return Table(["Work", "On", "Contender", "Cases", "Score"], body, 3, caption, data)
