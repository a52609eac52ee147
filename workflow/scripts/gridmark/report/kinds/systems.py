"""Each system's fastest library, in one panel."""

from itertools import cycle, islice

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import unit_of, with_rates, work_column
from gridmark.report.looks import COLOURS, PLAIN_MARKERS, channels
from gridmark.report.style import WORK_TITLES, Canvas, Drawing, layered, log_axis, noise_note, points


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows = with_rates(rows).sort_values("median_s", kind="stable").drop_duplicates(["place", "case"])
    rows = rows[(rows.groupby("case")["system"].transform("nunique") > 1) & (rows["work"] > 0)]
    if rows.empty:
        return None
    data = rows[["place", "library", "case", "work", "rate", "low", "high", "noisy"]].assign(panel="")
    places = sorted(data["place"].unique())
    colour, marker = channels(
        "place", places, *(islice(cycle(palette), len(places)) for palette in (COLOURS, PLAIN_MARKERS))
    )
    y = log_axis(unit_of(rows), data["low"], data["high"])
    base = alt.Chart().encode(
        alt.X("work:Q", **log_axis(WORK_TITLES[work_column(rows)], data["work"], labels="~s")), colour
    )
    band = base.encode(alt.Y("low:Q", **y), alt.Y2("high:Q")).mark_rule(strokeWidth=3, opacity=0.25)
    panel = layered(band, *points(base.encode(alt.Y("rate:Q", **y)), marker, len(data)), height=170)
    return Drawing("The quickest library of each system", data, {"": panel}, 1, noise_note(data), legend="place")
