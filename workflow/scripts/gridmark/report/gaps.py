"""The cases that have no result. A figure gives each a mark or, where it shows only means, a footnote."""

import pandas as pd

from gridmark.analysis.unmeasured import UNMEASURED
from gridmark.base.errors import NOT_RUN
from gridmark.base.numbers import counted
from gridmark.report.style import typeset

FAILED, NOT_MEASURED, CANNOT_RUN = "failed", "not measured", "cannot run"
GAPS = [FAILED, NOT_MEASURED, CANNOT_RUN]
# More contenders than this with the same gap at one spot share a mark.
MOST_MARKS = 2
MOST_NAMED = 3


def with_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `_gap`, which is missing for a result. A case that did not run joins its library's results."""
    status = rows["status"]
    gap = status.map({UNMEASURED: NOT_MEASURED, **dict.fromkeys(NOT_RUN, CANNOT_RUN)}).fillna(FAILED).astype("str")
    # A failure has the name of its own build, and the other gaps have none.
    first = rows["contender"].where(gap == FAILED).groupby([rows["place"], rows["library"]]).transform("first")
    contender = rows["contender"].mask((gap != FAILED) & first.notna(), first)
    return rows.assign(_gap=gap.where(status != "ok"), contender=contender)


def results_in(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["_gap"].isna()]


def entrants(rows: pd.DataFrame) -> pd.DataFrame:
    """Leave out a library that can run none of a place's cases, such as one that is not installed."""
    return rows[rows["_gap"].ne(CANNOT_RUN).groupby([rows["place"], rows["library"]]).transform("any")]


def stacked(data: pd.DataFrame, spot: list[str]) -> pd.DataFrame:
    """Add `_slot`, the place of a gap's mark among those at the same `spot`. A crowd of gaps shares one grey mark."""
    gaps = data.dropna(subset="_gap")
    is_crowd = gaps.groupby([*spot, "_gap"])["_series"].transform("nunique") > MOST_MARKS
    gaps = gaps.assign(_series=gaps["_series"].mask(is_crowd, gaps["_gap"]))
    marks = gaps.groupby([*spot, "_gap", "_series"], sort=False).ngroup()
    slots = marks.groupby([gaps[column] for column in spot]).rank(method="dense") - 1
    return data.assign(_slot=slots, _series=gaps["_series"].reindex(data.index).fillna(data["_series"]))


def gaps_note(rows: pd.DataFrame) -> str:
    """Such as "Failed: blis on 64³. Not measured: mkl on 2 cases." It is empty if there is no gap."""
    sentences = []
    for gap, gap_rows in rows.groupby("_gap"):
        by_cases: dict[tuple[str, ...], list[str]] = {}
        for name, labels in gap_rows.groupby("contender", sort=False)["case"].unique().items():
            by_cases.setdefault(tuple(labels), []).append(str(name))
        parts = [
            f"{', '.join(names) if len(names) <= MOST_NAMED else f'{len(names)} libraries'} on "
            + (typeset(labels[0]) if len(labels) == 1 else counted(len(labels), "case"))
            for labels, names in by_cases.items()
        ]
        if len(parts) > MOST_NAMED:
            parts = [f"{len(gap_rows):,} cases of {gap_rows['contender'].nunique()} libraries"]
        sentences.append(f"{str(gap).capitalize()}: {'; '.join(parts)}.")
    return " ".join(sentences)
