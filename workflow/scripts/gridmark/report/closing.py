"""What a run prints when it ends: the rankings, what is missing or noisy, and last of all the answers."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import pandas as pd

from gridmark.analysis.contests import Contest, contests
from gridmark.analysis.places import is_reported, is_timed
from gridmark.analysis.shortfalls import advice, case_names, shortfalls, tally
from gridmark.base.numbers import counted, rounded, seconds
from gridmark.report.markup import NO_RESULT
from gridmark.report.terminal import print_lines, print_table
from gridmark.report.wording import coverage, headline, listed, speedup_text, title

# For each cause of noise, this many of its results are named.
EXAMPLES = 3


def print_outcome(history: pd.DataFrame) -> None:
    rows, found = history[history["is_current"]], contests(history)
    if rows["case_id"].nunique() == 1 and is_timed(rows).any():
        timed = rows.dropna(subset="median_s")[["contender", "place", "median_s", "low_s", "high_s"]]
        cells = ([name, place, *map(seconds, interval)] for name, place, *interval in timed.itertuples(index=False))
        print_table(rows["case"].iloc[0], ["library", "on", "time>", "from>", "to>"], cells)
    for contest in found:
        _print_ranking(contest)
        _print_scores(contest)
    if len(reported := rows[is_reported(rows) & rows["value"].notna()]):
        values = reported[["case", "contender", "place", "value", "value_low", "value_high", "unit"]].to_numpy()
        cells = ([*names, *map(rounded, [value, low, high]), unit] for *names, value, low, high, unit in values)
        print_table("Self-reported", ["test", "library", "on", "value>", "from>", "to>", "unit"], cells)
    print_caveats(history)
    print_answers(history, found)


def print_caveats(history: pd.DataFrame) -> None:
    if missing := shortfalls(history):
        cells = (
            [item.contender, item.place, item.status, item.count, f"{item.case}: {item.reason}"] for item in missing
        )
        print_table("Not measured", ["library", "on", "status", "cases>", "the first of them"], cells)
    if causes := advice(history):
        cells = (
            [len(rows), listed(rows["contender"] + " in " + case_names(rows), EXAMPLES + 1), text]
            for text, rows in causes
        )
        print_table("Noisy (`gridmark show SUITE noisy=true` lists them)", ["results>", "which", "what to do"], cells)


def print_answers(history: pd.DataFrame, found: Sequence[Contest]) -> None:
    """A place is named once, above its answers."""
    by_place: dict[str, list[str]] = {}
    for contest in sorted(found, key=lambda contest: contest.is_across_systems):
        by_place.setdefault(contest.place, []).append(f"{contest.subject}: {headline(contest)}")
    print_lines(coverage(tally(history)), [])
    for place, lines in by_place.items():
        print_lines(f"On {place}", lines)


def _print_ranking(contest: Contest) -> None:
    """Speeds are against the baseline or, across systems, against the first."""
    if not contest.answer.duel:
        if contest.has_times and not contest.is_across_systems:
            cells = (
                [standing.name, standing.finished, standing.best, standing.noisy] for standing in contest.standings
            )
            print_table(f"Winners: none in {title(contest)}", ["library", "cases>", "best>", "noisy>"], cells)
        return
    reference = contest.baseline or contest.ranked[0]
    rows: list[list[Any]] = []
    for standing in contest.standings:
        duel = contest.duel(standing.name, reference)
        speed = speedup_text(duel, "×") if duel else "1.00×" if standing.name == reference else NO_RESULT
        shared = f"{duel.cases:,}" if duel and duel.cases < contest.cases else ""
        rows.append([standing.name, standing.wins, standing.ties, speed, shared, standing.best, standing.noisy])
    name = "system" if contest.is_across_systems else "library"
    against = "the first" if contest.is_across_systems else reference
    headings = [name, "won>", "tied>", f"speed against {against}>", "in cases>", "best>", "noisy>"]
    kept = [any(cell != "" for cell in column) for column in zip(*rows, strict=True)]
    headings, rows = list(compress(headings, kept)), [list(compress(row, kept)) for row in rows]
    print_table(f"Winners: {title(contest)} ({counted(contest.cases, 'case')})", headings, rows)


def _print_scores(contest: Contest) -> None:
    if contest.is_scored:
        print_table(
            f"Score: {title(contest)} ({counted(len(contest.shared_cases), 'case')})",
            ["system" if contest.is_across_systems else "library", "geometric mean calls/s>", "from>", "to>"],
            ([standing.name, *map(rounded, standing.score or [])] for standing in contest.standings),
        )
