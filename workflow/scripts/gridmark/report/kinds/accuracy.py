"""Speed against error, with a panel for each dtype. It takes the rows of all of a workload's dtypes."""

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import geometric_mean, shared
from gridmark.base.numbers import counted
from gridmark.report.style import Canvas, Drawing, by_panel, layered, log_axis, points

# Errors are clipped to the reference's own rounding, because a logarithmic axis cannot show zero.
LEAST_ERROR = 1e-16
NARROWEST = 115


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows = rows.dropna(subset="error")
    if rows.empty:
        return None
    rows = shared(rows, ["place", "dtype", "library"])
    if rows.empty:
        return None
    most_precise = rows.groupby("dtype")["error"].median().idxmin()
    best = rows[rows["dtype"] == most_precise].groupby("case")["median_s"].min()
    rows = rows.assign(speed=rows["case"].map(best) / rows["median_s"], error=rows["error"].clip(lower=LEAST_ERROR))
    data = rows.groupby(["place", "dtype", "library"])[["error", "speed"]].agg(geometric_mean).reset_index()
    has_places = data["place"].nunique() > 1
    data = data.assign(
        panel=data["dtype"] + (", " + data["place"] if has_places else ""),
        typical=data.groupby("dtype")["error"].transform("median"),
    )
    data = data.sort_values(["place", "typical"], kind="stable").drop(columns="typical")
    colour, marker = canvas.looks.channels(data["library"])
    x = log_axis("Error", data["error"] / 2, data["error"] * 2, labels=".0e")
    y = log_axis(f"Speed over the best {most_precise}", data["speed"], [1])
    layers = points(alt.Chart().encode(alt.X("error:Q", **x), alt.Y("speed:Q", **y), colour), marker)
    panels = {name: layered(*layers, height=130) for name, _ in by_panel(data)}
    notes = [] if has_places else [f"{data['place'].iloc[0]}."]
    notes.append(f"Over the {counted(len(best), 'case')} that all finished.")
    return Drawing("Speed against error", data, panels, min(canvas.columns(NARROWEST), len(panels)), notes)
