"""Speed against arithmetic intensity, under the peaks that the suite `peak` has measured."""

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import unit_of
from gridmark.report.style import Canvas, Drawing, by_panel, dashed, layered, log_axis, noise_note, points


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows = rows.dropna(subset=["gflops", "gbps", "peak_gflops", "peak_gbps"])
    if rows.empty or "OP" not in unit_of(rows):
        return None
    rows = rows.assign(panel=rows["place"], intensity=rows["flops"] / rows["bytes"])
    data = rows[["panel", "library", "case", "intensity", "gflops", "peak_gflops", "peak_gbps", "noisy"]]
    ridges = data["peak_gflops"] / data["peak_gbps"]
    x_axis = log_axis("FLOPs per byte", data["intensity"], ridges / 3, ridges * 3)
    x = alt.X("intensity:Q", **x_axis)
    y = alt.Y("gflops:Q", **log_axis(unit_of(rows), data["gflops"], data["peak_gflops"], data["peak_gflops"] / 3))
    left, right = x_axis["scale"].domain
    colour, marker = canvas.looks.channels(data["library"])
    panels = {}
    for name, panel_rows in by_panel(data):
        top, slope = panel_rows[["peak_gflops", "peak_gbps"]].iloc[0]
        roof = dashed((left, left * slope), (top / slope, top), (right, top), x=x, y=y)
        panels[name] = layered(roof, *points(alt.Chart().encode(x, y, colour), marker, len(panel_rows)))
    notes = ["The dashed roof is the measured peak of memory, then of arithmetic.", *noise_note(data)]
    return Drawing("Roofline", data, panels, min(canvas.columns(), len(panels)), notes)
