"""The time that a library spends on preparation and transfers, next to that of the call itself."""

import pandas as pd

from gridmark.report.axes import TIME, log_axis, named_axis
from gridmark.report.marks import Legend, at, data_of, panel
from gridmark.report.means import finished_by_all, means_of
from gridmark.report.plots import stripes
from gridmark.report.style import LINE, Canvas, Drawing, by_panel, text_width, with_panels

PARTS = {"prepare_s": "Preparation", "first_call_s": "First call", "transfer_s": "Transfers", "median_s": "Compute"}
LANE = 3


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    has_parts = rows[list(PARTS)].gt(0).all(axis=1)
    rows, note, footnote = finished_by_all(rows[has_parts | rows["_gap"].notna()], ["place", "contender"])
    if rows.empty:
        return None
    means = with_panels(means_of(rows, ["place", "contender"], list(PARTS)))
    legend = Legend.of(means, canvas.looks)
    lanes = means["contender"].map(
        {name: (index + 1) / (len(legend.series) + 1) for index, name in enumerate(legend.series)}
    )
    parts = [
        means.assign(part=name, seconds=means[column], _row=index - 0.5 + lanes)
        for index, (column, name) in enumerate(PARTS.items())
    ]
    data = data_of(pd.concat(parts, ignore_index=True), "part", "seconds", "_row")
    y = named_axis(None, list(PARTS.values()), is_vertical=True)
    markers = legend.markers({"x": at(log_axis("Time", data["seconds"], labels=TIME), "seconds"), "y": at(y, "_row")})
    height = len(PARTS) * (LINE + LANE * len(legend.series))
    panels = {name: panel(stripes("y", y), markers, height=height) for name, _ in by_panel(data)}
    columns, margin = canvas.columns(len(panels), 200), max(map(text_width, PARTS.values())) + 4
    return Drawing("Preparation, transfer and compute", data, panels, columns, [note], legend.labels, footnote, margin)
