"""Latency against throughput as the batch grows, for workloads whose speed is in items/s."""

import altair as alt
import pandas as pd

from gridmark.analysis.cases import workload_of
from gridmark.report.style import Canvas, Drawing, by_panel, layered, log_axis, noise_note, points, time_axis

MOST_ROWS, NARROWEST = 4, 165


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    if workload_of(rows).unit != "items/s":
        return None
    has_places = rows["place"].nunique() > 1
    place = ", " + rows["place"] if has_places else ""
    rows = rows.assign(panel=rows["case"].str.replace(r" batch \d+", "", regex=True) + place)
    rows = rows[rows.groupby("panel")["batch"].transform("nunique") > 1]
    if not (names := list(rows["panel"].unique())):
        return None
    most = MOST_ROWS * canvas.columns(NARROWEST)
    data = rows[rows["panel"].isin(names[:most])]
    data = data[["panel", "library", "batch", "items_per_s", "median_s", "low_s", "high_s", "noisy"]]
    colour, marker = canvas.looks.channels(data["library"])
    panels = {}
    for name, panel_rows in by_panel(data):
        y = time_axis("Latency", panel_rows["low_s"], panel_rows["median_s"], panel_rows["high_s"])
        base = alt.Chart().encode(
            alt.X("items_per_s:Q", **log_axis("Items per second", panel_rows["items_per_s"])), colour
        )
        middle = base.encode(alt.Y("median_s:Q", **y))
        whiskers = base.encode(alt.Y("low_s:Q", **y), alt.Y2("high_s:Q")).mark_rule(strokeWidth=0.7)
        panels[name] = layered(
            middle.mark_line(strokeWidth=1).encode(order="batch:Q"), whiskers, *points(middle, marker), height=120
        )
    sizes = sorted(data["batch"].unique())
    notes = [] if has_places else [f"{rows['place'].iloc[0]}."]
    notes.append(f"Each line rises through its batches, from {sizes[0]} to {sizes[-1]}.")
    if len(names) > most:
        notes.append(f"These are the first {most} of {len(names)} {rows['workload'].iloc[0]}s.")
    return Drawing(
        "Latency against throughput",
        data,
        panels,
        min(canvas.columns(NARROWEST), len(panels)),
        notes + noise_note(data),
    )
