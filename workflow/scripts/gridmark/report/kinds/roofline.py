"""Speed against arithmetic intensity, under the peaks that the suite `peak` has measured."""

import pandas as pd

from gridmark.analysis.speeds import unit_of
from gridmark.report.axes import log_axis
from gridmark.report.gaps import gaps_note, results_in
from gridmark.report.marks import DASHES, Legend, at, data_of, guide, panel, starred
from gridmark.report.style import Canvas, Drawing, by_panel, with_panels


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    results = results_in(rows).dropna(subset=["gflops", "gbps", "peak_gflops", "peak_gbps"])
    if results.empty or "OP" not in unit_of(results):
        return None
    results = with_panels(results).assign(intensity=results["flops"] / results["bytes"], _starred=starred(results))
    data = data_of(results, "intensity", "gflops", "peak_gflops", "peak_gbps", "_starred")
    ridges = data["peak_gflops"] / data["peak_gbps"]
    x = log_axis("FLOPs per byte", data["intensity"], ridges / 3, ridges * 3)
    left, right = x["scale"]["domain"]
    y = log_axis(unit_of(results), data["gflops"], data["peak_gflops"], left * data["peak_gbps"])
    position = {"x": at(x, "intensity"), "y": at(y, "gflops")}
    legend = Legend.of(results, canvas.looks).explaining(data, {"measured peak": DASHES})
    columns, panels = canvas.columns(data["panel"].nunique()), {}
    for name, panel_rows in by_panel(data):
        top, slope = panel_rows[["peak_gflops", "peak_gbps"]].iloc[0]
        roof = guide({"x": left, "y": left * slope}, {"x": top / slope, "y": top}, {"x": right, "y": top}, x=x, y=y)
        panels[name] = panel(
            roof, legend.markers(position), *legend.stars(position), height=canvas.panel_height(columns)
        )
    return Drawing(
        "Roofline", data, panels, columns, [], legend.labels, gaps_note(rows[rows["place"].isin(data["place"])])
    )
