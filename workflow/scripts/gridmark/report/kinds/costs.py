"""What a library spends on preparation and on transfers, beside the call itself."""

import altair as alt
import pandas as pd

from gridmark.report.numbers import counted
from gridmark.report.speeds import geometric_mean, shared
from gridmark.report.style import LINE, Canvas, Drawing, by_panel, layered, lines_axis, points, time_axis

PARTS = {"prepare_s": "Preparation", "first_call_s": "First call", "transfer_s": "Transfers", "median_s": "Compute"}
LIBRARY_STEP = 4


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    if (rows := rows.dropna(subset=list(PARTS))).empty or (rows := shared(rows, ["place", "library"])).empty:
        return None
    means = rows.groupby(["place", "library"])[list(PARTS)].agg(geometric_mean).rename(columns=PARTS).reset_index()
    data = means.rename(columns={"place": "panel"}).melt(["panel", "library"], var_name="part", value_name="seconds")
    colour, marker = canvas.looks.channels(data["library"])
    order = alt.Scale(domain=canvas.looks.in_order(data["library"]), paddingOuter=0.7)
    bands = alt.Scale(domain=list(PARTS.values()), paddingInner=0, paddingOuter=0)
    base = alt.Chart().encode(
        alt.X("seconds:Q", **time_axis("Time", data["seconds"])),
        alt.Y("part:N", scale=bands, axis=lines_axis(True, grid=True, tickBand="extent")),
        alt.YOffset("library:N", scale=order),
        colour,
    )
    height = len(PARTS) * (LINE + LIBRARY_STEP * data["library"].nunique())
    panels = {name: layered(*points(base, marker), height=height) for name, _ in by_panel(data)}
    notes = [f"Over the {counted(rows['case'].nunique(), 'case')} that all finished."]
    return Drawing("Preparation, transfer and compute", data, panels, min(canvas.columns(), len(panels)), notes)
