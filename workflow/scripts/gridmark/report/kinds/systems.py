"""Each system's fastest library, in one panel."""

from dataclasses import replace

import pandas as pd

from gridmark.analysis.contests import contests
from gridmark.analysis.speeds import with_rates
from gridmark.report.bars import bars
from gridmark.report.gaps import results_in
from gridmark.report.kinds.throughput import rate_of
from gridmark.report.layouts import layout_of
from gridmark.report.looks import plain_looks
from gridmark.report.marks import Legend
from gridmark.report.plots import plot
from gridmark.report.style import Canvas, Drawing
from gridmark.report.wording import headline

TITLE = "The quickest library of each system"
MOST_NAMED = 6


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    """It shows the first contest across systems, which is that of the newest method."""
    found = contests(rows) if rows["system"].nunique() > 1 else []
    if not (contest := next((contest for contest in found if contest.is_across_systems), None)):
        return None
    gaps = rows[rows["_gap"].notna() & rows["place"].isin(contest.rows["place"])]
    rows = with_rates(pd.concat([contest.rows, gaps]).drop_duplicates(["place", "case"]).sort_index())
    rows = rows[(rows.groupby("case")["system"].transform("nunique") > 1) & (rows["rate"] != 0)]
    if rows["_gap"].notna().all():
        return None
    rows = rows.assign(panel="", _series=rows["place"])
    legend = Legend(plain_looks(sorted(rows["place"].unique())))
    if rows["case"].nunique() == 1:
        drawing = bars(TITLE, rows, rate_of(rows), canvas, legend, ["work"])
    else:
        # No lines: neighbouring points may be of different libraries.
        layout = replace(layout_of(rows, canvas, len(legend.series)), joined=set(), details={})
        drawing = plot(TITLE, rows, rate_of(rows), canvas, layout, legend, ["work"])
    names = results_in(rows)["contender"].unique()
    note = f"The results are of {', '.join(names) if len(names) <= MOST_NAMED else f'{len(names)} libraries'}."
    return replace(drawing, notes=[headline(contest), note, *drawing.notes])
