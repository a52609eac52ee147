"""The time of a call: bars for each case or, if there are many cases, their cumulative distribution."""

import pandas as pd

from gridmark.base.numbers import seconds
from gridmark.report.axes import PERCENT, TIME, linear_axis, log_axis
from gridmark.report.bars import bars, plot_or_bars
from gridmark.report.marks import Legend, at, data_of, panel
from gridmark.report.means import finished_by_all
from gridmark.report.plots import MARKERS_ON_A_LINE, Quantity
from gridmark.report.style import Canvas, Drawing, by_panel, with_panels

MOST_CASES, MOST_BARS = 24, 200
# More bars than this make a figure of one column too tall.
MOST_BARS_IN_A_COLUMN = 30
TITLE = "Time per call"
QUANTITY = Quantity(TITLE, ("median_s", "low_s", "high_s"), seconds, TIME, "log")


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows, legend = with_panels(rows), Legend.of(rows, canvas.looks)
    if not canvas.figure.x and (rows["case"].nunique() > MOST_CASES or len(rows) > MOST_BARS):
        return _distribution(rows, canvas) or plot_or_bars("Latency", rows, QUANTITY, canvas, legend, [])
    is_too_tall = canvas.columns(2, narrowest=200) == 1 and len(rows) > MOST_BARS_IN_A_COLUMN
    return (plot_or_bars if canvas.figure.x or is_too_tall else bars)("Latency", rows, QUANTITY, canvas, legend, [])


def _distribution(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows, note, footnote = finished_by_all(rows, ["place", "contender"])
    if rows.empty:
        return None
    rows, cases = rows.sort_values(["place", "median_s"], kind="stable"), rows["case"].nunique()
    rank = rows.groupby(["place", "contender"]).cumcount() + 1
    data = data_of(rows, "median_s").assign(share=rank / cases, _marked=rank % max(1, cases // MARKERS_ON_A_LINE) == 0)
    legend, columns = Legend.of(rows, canvas.looks), canvas.columns(data["panel"].nunique())
    share = linear_axis(canvas.figure.y_title or "Cases at least this quick", [1], labels=PERCENT)
    time = log_axis(canvas.figure.x_title or TITLE, data["median_s"], labels=TIME)
    position = {"x": at(time, "median_s"), "y": at(share, "share")}
    layers = [*legend.lines(position, interpolate="step-after"), legend.markers(position, "datum._marked")]
    panels = {name: panel(*layers, height=canvas.panel_height(columns)) for name, _ in by_panel(data)}
    return Drawing("Latency", data, panels, columns, [note], legend.labels, footnote)
