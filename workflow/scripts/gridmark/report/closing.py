"""The tables that a run prints when it ends: the winners and the failures."""

import pandas as pd

from gridmark.analysis.places import is_reported, with_places
from gridmark.analysis.rankings import contests
from gridmark.analysis.shortfalls import shortfalls
from gridmark.base.numbers import counted, rounded, seconds, times
from gridmark.report.terminal import print_table


def print_outcome(summary: pd.DataFrame) -> None:
    rows = with_places(summary)
    if rows["case_id"].nunique() == 1 and rows["verified"].any():
        timed = rows.dropna(subset="median_s")[["library", "place", "median_s", "low_s", "high_s"]]
        cells = (
            [library, place, *map(seconds, interval)] for library, place, *interval in timed.itertuples(index=False)
        )
        print_table(rows["case"].iloc[0], ["library", "on", "time>", "from>", "to>"], cells)
    for contest in contests(summary):
        if contest.baseline:
            print_table(
                f"Winners: {contest.subject} on {contest.place} ({counted(contest.cases, 'case')})",
                ["library", "won>", "tied>", f"speed against {contest.baseline}>", "best>", "noisy>"],
                (
                    [
                        standing.name,
                        standing.wins,
                        standing.ties,
                        times(standing.speedup),
                        standing.best,
                        standing.noisy,
                    ]
                    for standing in contest.standings
                ),
            )
        if contest.is_scored:
            print_table(
                f"Score: {contest.subject} on {contest.place} ({counted(len(contest.shared_cases), 'case')})",
                [contest.contender, "geometric mean calls/s>", "from>", "to>"],
                ([standing.name, *map(rounded, standing.score)] for standing in contest.standings),
            )
    reported = rows[is_reported(rows) & rows["value"].notna()]
    if not reported.empty:
        values = reported[["case", "place", "value", "value_low", "value_high", "unit"]].itertuples(index=False)
        cells = ([case, place, *map(rounded, numbers), unit] for case, place, *numbers, unit in values)
        print_table("Self-reported", ["test", "on", "value>", "from>", "to>", "unit"], cells)
    if disturbed := int((summary["disturbed"] & summary["noisy"]).sum()):
        print(f"\nOther work kept the CPUs busy during {counted(disturbed, 'case')}; `remeasure=failed` repeats them.")
    if found := shortfalls(summary.assign(is_current=True, contender=summary["library"], place=rows["place"])):
        print_table(
            "Not measured",
            ["library", "on", "status", "cases>", "the first of them"],
            (
                [
                    shortfall.library,
                    shortfall.place,
                    shortfall.status,
                    shortfall.count,
                    f"{shortfall.case}: {shortfall.reason}",
                ]
                for shortfall in found
            ),
        )
