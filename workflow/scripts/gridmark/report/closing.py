"""What a run says when it ends: the winners and the failures."""

import pandas as pd

from gridmark.analysis.places import is_reported, with_places
from gridmark.analysis.rankings import contests
from gridmark.analysis.shortfalls import shortfalls
from gridmark.base.numbers import counted, rounded, seconds, times
from gridmark.report.terminal import print_table


def print_outcome(summary: pd.DataFrame) -> None:
    if (rows := with_places(summary))["case_id"].nunique() == 1 and rows["verified"].any():
        timed = rows.dropna(subset="median_s")[["library", "place", "median_s", "low_s", "high_s"]]
        cells = ([library, place, *map(seconds, own)] for library, place, *own in timed.itertuples(index=False))
        print_table(rows["case"].iloc[0], ["library", "on", "time>", "from>", "to>"], cells)
    for contest in contests(summary):
        if contest.baseline:
            print_table(
                f"Winners: {contest.subject} on {contest.place} ({counted(contest.cases, 'case')})",
                ["library", "won>", "tied>", f"speed against {contest.baseline}>", "best>", "noisy>"],
                (
                    [each.name, each.wins, each.ties, times(each.speedup), each.best, each.noisy]
                    for each in contest.standings
                ),
            )
        if contest.is_scored:
            print_table(
                f"Score: {contest.subject} on {contest.place} ({counted(len(contest.shared_cases), 'case')})",
                [contest.contender, "geometric mean calls/s>", "from>", "to>"],
                ([each.name, *map(rounded, each.score)] for each in contest.standings),
            )
    if len(reported := rows[is_reported(rows) & rows["value"].notna()]):
        values = reported[["case", "place", "value", "value_low", "value_high", "unit"]].itertuples(index=False)
        cells = ([case, place, *map(rounded, numbers), unit] for case, place, *numbers, unit in values)
        print_table("Self-reported", ["test", "on", "value>", "from>", "to>", "unit"], cells)
    if disturbed := int((summary["disturbed"] & summary["noisy"]).sum()):
        print(f"\nOther work kept the CPUs busy during {counted(disturbed, 'case')}; `remeasure=failed` repeats them.")
    if found := shortfalls(summary):
        print_table(
            "Not measured",
            ["library", "on", "status", "cases>", "the first of them"],
            ([each.library, each.place, each.status, each.count, f"{each.case}: {each.reason}"] for each in found),
        )
