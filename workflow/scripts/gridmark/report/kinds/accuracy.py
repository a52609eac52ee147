"""Speed against error, with a panel for each dtype. It takes the rows of all of a workload's dtypes."""

import pandas as pd

from gridmark.report.axes import POWER, TIMES, log_axis
from gridmark.report.marks import Legend, at, data_of, panel
from gridmark.report.means import finished_by_all, means_of
from gridmark.report.style import Canvas, Drawing, by_panel, with_panels

# Errors are clipped to the reference's own rounding, because a logarithmic axis cannot show zero.
LEAST_ERROR = 1e-16
NARROWEST = 115
POINT = ["place", "dtype", "contender"]


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows, note, footnote = finished_by_all(rows[rows["error"].notna() | rows["_gap"].notna()], POINT)
    if rows.empty:
        return None
    most_precise = rows.groupby("dtype")["error"].median().idxmin()
    best = rows[rows["dtype"] == most_precise].groupby("case")["median_s"].min()
    rows = rows.assign(speed=rows["case"].map(best) / rows["median_s"], error=rows["error"].clip(lower=LEAST_ERROR))
    means = means_of(rows, POINT, ["error", "speed"])
    means = means.assign(typical=means.groupby("dtype")["error"].transform("median"))
    means = means.sort_values(["place", "typical"], kind="stable")
    data, legend = (
        data_of(with_panels(means, means["dtype"]), "dtype", "error", "speed"),
        Legend.of(means, canvas.looks),
    )
    y = log_axis(f"Speed over the best {most_precise}", data["speed"], [1], labels=TIMES)
    columns = canvas.columns(data["panel"].nunique(), NARROWEST)
    panels = {}
    for name, panel_rows in by_panel(data):
        # The dtypes' errors lie many powers of ten apart, so each has an axis of its own.
        errors = data.loc[data["dtype"] == panel_rows["dtype"].iloc[0], "error"]
        x = log_axis("Error", errors / 2.5, errors * 2.5, labels=POWER)
        panels[name] = panel(legend.markers({"x": at(x, "error"), "y": at(y, "speed")}), height=110)
    return Drawing("Speed against error", data, panels, columns, [note], legend.labels, footnote)
