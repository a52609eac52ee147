"""For the figures that sum up many cases, and so must take the same cases from everyone."""

import pandas as pd

from gridmark.analysis.speeds import geometric_mean, shared
from gridmark.base.numbers import counted
from gridmark.report.gaps import gaps_note, results_in


def finished_by_all(rows: pd.DataFrame, contender: list[str]) -> tuple[pd.DataFrame, str, str]:
    """The results of the cases that all have, a note that says so, and a footnote of gaps."""
    results = results_in(rows)
    common = shared(results, contender) if len(results) else results
    cases, asked = common["case"].nunique(), rows["case"].nunique()
    if cases == asked:
        return common, f"Over {counted(cases, 'case')}.", gaps_note(rows)
    return common, "", f"Over the {cases:,} of {asked:,} cases that all finished. {gaps_note(rows)}".strip()


def means_of(rows: pd.DataFrame, groups: list[str], columns: list[str]) -> pd.DataFrame:
    """A row for each group of one contender's results, with their `ids` and the geometric means of `columns`."""
    grouped = rows.groupby(groups, sort=False)
    firsts = {name: (name, "first") for name in ["library", "display_order", "highlight"] if name not in groups}
    means = grouped.agg(**firsts, ids=("id", list), **{name: (name, geometric_mean) for name in columns})
    return means.reset_index()
