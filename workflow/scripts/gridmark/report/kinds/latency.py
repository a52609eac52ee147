"""The time of a call: bars for each case or, if there are many cases, their cumulative distribution."""

from typing import Any

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import shared
from gridmark.base.numbers import counted, seconds
from gridmark.report.style import (
    LETTER,
    LINE,
    TYPE,
    Canvas,
    Drawing,
    by_panel,
    layered,
    lines_axis,
    points,
    time_axis,
    wrapped,
)

MOST_CASES, MOST_BARS = 24, 200
NAME_WIDTH, NUMBER_WIDTH, LEAST_BARS_WIDTH = 110, 42, 65
MARKERS_ON_A_LINE = 7


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    if rows["case"].nunique() > MOST_CASES or len(rows) > MOST_BARS:
        return _distribution(shared(rows, ["place", "library"]), canvas)
    places = rows["place"].unique()
    contenders = rows["library"] + (", " + rows["place"] if len(places) > 1 else "")
    # A single contender gets one panel for all cases. In a panel per case, every bar would fill the whole scale.
    is_alone = contenders.nunique() == 1
    panel, bar = (contenders, rows["case"]) if is_alone else (rows["case"], contenders)
    names = bar.map(lambda name: wrapped(name, NAME_WIDTH))
    data = rows[["library", "place", "case", "median_s", "low_s", "high_s"]].assign(
        panel=panel,
        label=names.str.join("\n"),
        end=rows["high_s"].fillna(rows["median_s"]),
        text=rows["median_s"].map(seconds) + rows["noisy"].map({True: "*", False: ""}),
    )
    # Keep the panels in order, and put the fastest bar first in each.
    data = data.assign(order=pd.factorize(data["panel"])[0]).sort_values(["order", "median_s"]).drop(columns="order")
    longest = max(len(line) for lines in names for line in lines)
    step = LINE * names.map(len).max() + 2
    colour = canvas.looks.channels(data["library"])[0].legend(None)
    panels = {}
    base = alt.Chart().encode(alt.Y("label:N", sort=None, axis=lines_axis(True, ticks=False, labelPadding=3)))
    for name, panel_rows in by_panel(data):
        # Cut off a very wide interval, which would otherwise shrink all the bars.
        limit = min(panel_rows["end"].max(), 1.5 * panel_rows["median_s"].max())
        data.loc[panel_rows.index, "end"] = panel_rows["end"].clip(upper=limit)
        x: dict[str, Any] = {"scale": alt.Scale(domain=[0, limit], nice=False, clamp=True), "axis": None}
        panels[name] = layered(
            base.mark_bar(size=7, opacity=0.8).encode(alt.X("median_s:Q", **x), colour),
            base.mark_rule(strokeWidth=0.7).encode(alt.X("low_s:Q", **x), alt.X2("end:Q")),
            base.mark_text(align="left", dx=2, fontSize=TYPE).encode(alt.X("end:Q", **x), text="text:N"),
            height=len(panel_rows) * step,
        )
    columns = min(len(panels), canvas.columns(LETTER * longest + NUMBER_WIDTH + LEAST_BARS_WIDTH))
    notes = [f"{places[0]}."] if len(places) == 1 else []
    if not is_alone:
        notes.append("Bars start at zero, on a scale for each case.")
    if (data["end"] < data["high_s"]).any():
        notes.append("Very long intervals are cut off.")
    if rows["noisy"].any():
        notes.append("* is noisy.")
    return Drawing("Latency", data, panels, columns, notes, legend=None)


def _distribution(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    if rows.empty:
        return None
    rows, cases = rows.sort_values(["place", "median_s"], kind="stable"), rows["case"].nunique()
    rank = rows.groupby(["place", "library"]).cumcount() + 1
    is_marked = rank % max(1, cases // MARKERS_ON_A_LINE) == 0
    data = rows[["library", "case", "median_s"]].assign(panel=rows["place"], share=rank / cases, is_marked=is_marked)
    colour, marker = canvas.looks.channels(data["library"])
    base = alt.Chart().encode(
        alt.X("median_s:Q", **time_axis("Time per call", data["median_s"])),
        alt.Y("share:Q", title="Cases at least this quick", axis=alt.Axis(format="%", tickCount=5)),
        colour,
    )
    layers = [
        base.mark_line(strokeWidth=1, interpolate="step-after"),
        *points(base.transform_filter("datum.is_marked"), marker),
    ]
    panels = {name: layered(*layers) for name, _ in by_panel(data)}
    return Drawing(
        "Latency",
        data,
        panels,
        min(canvas.columns(), len(panels)),
        [f"Of the {counted(cases, 'case')} that all finished."],
    )
