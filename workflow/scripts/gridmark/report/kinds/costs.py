"""The time that a library spends on preparation and transfers, next to that of the call itself."""

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import geometric_mean, shared
from gridmark.base.numbers import counted
from gridmark.report.style import LIBRARY_STEP, LINE, Canvas, Drawing, by_panel, layered, points, time_axis

PARTS = {"prepare_s": "Preparation", "first_call_s": "First call", "transfer_s": "Transfers", "median_s": "Compute"}


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows = rows.dropna(subset=list(PARTS))
    if rows.empty:
        return None
    rows = shared(rows, ["place", "library"])
    if rows.empty:
        return None
    means = rows.groupby(["place", "library"])[list(PARTS)].agg(geometric_mean).rename(columns=PARTS).reset_index()
    data = means.rename(columns={"place": "panel"}).melt(["panel", "library"], var_name="part", value_name="seconds")
    colour, marker = canvas.looks.channels(data["library"])
    x = alt.X("seconds:Q", **time_axis("Time", data["seconds"]))
    base = alt.Chart().encode(x, *canvas.rows_by_library("part", data["library"]), colour)
    height = len(PARTS) * (LINE + LIBRARY_STEP * data["library"].nunique())
    panels = {name: layered(*points(base, marker), height=height) for name, _ in by_panel(data)}
    notes = [f"Over the {counted(rows['case'].nunique(), 'case')} that all finished."]
    return Drawing("Preparation, transfer and compute", data, panels, min(canvas.columns(), len(panels)), notes)
