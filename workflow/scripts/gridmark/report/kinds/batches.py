"""Latency against throughput as the batch grows, for workloads whose speed is in items/s."""

import pandas as pd

from gridmark.analysis.cases import workload_of
from gridmark.report.axes import TIME, log_axis, reach
from gridmark.report.gaps import gaps_note, results_in
from gridmark.report.marks import Legend, at, data_of, panel, starred
from gridmark.report.style import Canvas, Drawing, by_panel, with_panels

MOST_PANELS = 12


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    if workload_of(rows).unit != "items/s":
        return None
    rows = with_panels(rows, rows["case"].str.replace(r" batch \d+", "", regex=True))
    batches = results_in(rows).groupby("panel", sort=False)["batch"].nunique()
    if not (names := list(batches.index[batches > 1])):
        return None
    rows = rows[rows["panel"].isin(names[:MOST_PANELS])]
    data = data_of(results_in(rows), "batch", "items_per_s", "median_s", "low_s", "high_s")
    data["_starred"] = starred(data)
    legend, columns = (
        Legend.of(results_in(rows), canvas.looks).explaining(data),
        canvas.columns(len(names[:MOST_PANELS])),
    )
    panels = {}
    for name, panel_rows in by_panel(data):
        y = log_axis("Latency", reach(*(panel_rows[end] for end in ["median_s", "low_s", "high_s"])), labels=TIME)
        x = at(log_axis("Items per second", panel_rows["items_per_s"]), "items_per_s")
        middle = {"x": x, "y": at(y, "median_s")}
        panels[name] = panel(
            *legend.lines(middle | {"order": {"field": "batch", "type": "quantitative"}}),
            legend.whiskers({"x": x, "y": at(y, "low_s"), "y2": {"field": "high_s"}}),
            legend.markers(middle),
            *legend.stars(middle),
            height=canvas.panel_height(columns),
        )
    notes = [f"Each line rises through its batches, from {data['batch'].min()} to {data['batch'].max()}."]
    left_out = f"These are the first {MOST_PANELS} of {len(names)} panels. " if len(names) > MOST_PANELS else ""
    footnote = (left_out + gaps_note(rows)).strip()
    return Drawing("Latency against throughput", data, panels, columns, notes, legend.labels, footnote, margin=42)
