"""What a run says when it ends: the winners and the failures."""

import pandas as pd

from gridmark.report.numbers import counted, times
from gridmark.report.rankings import contests, shortfalls
from gridmark.report.terminal import print_table


def print_outcome(summary: pd.DataFrame) -> None:
    for contest in contests(summary):
        print_table(
            f"Winners: {contest.workload} {contest.dtype} on {contest.place} ({counted(contest.cases, 'case')})",
            ["library", "won>", "tied>", f"speed against {contest.baseline}>", "best>", "noisy>"],
            (
                [each.library, each.wins, each.ties, times(each.speedup), each.best, each.noisy]
                for each in contest.standings()
                if each.wins or each.ties
            ),
        )
    if disturbed := int((summary["disturbed"] & summary["noisy"]).sum()):
        print(f"\nOther work kept the CPUs busy during {counted(disturbed, 'case')}; `remeasure=failed` repeats them.")
    if found := shortfalls(summary):
        print_table(
            "Not measured",
            ["library", "on", "status", "cases>", "the first of them"],
            ([each.library, each.place, each.status, each.count, f"{each.case}: {each.reason}"] for each in found),
        )
