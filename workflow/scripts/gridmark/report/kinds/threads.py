"""Speed-up against the number of threads, for each system that was measured with several."""

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import geometric_mean, shared
from gridmark.report.style import Canvas, Drawing, by_panel, dashed, layered, log_axis, points


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    scalings = []
    for (system, _), own in rows.groupby(["system", "library"]):
        if (own := shared(_alike(own), ["threads"]))["threads"].nunique() > 1:
            means = own.groupby("threads").agg(
                library=("library", "first"), cases=("case", "size"), time=("median_s", geometric_mean)
            )
            name = (
                f"{own['hardware'].iloc[0]} ({str(system)[-6:]})"
                if rows["system"].nunique() > 1
                else own["hardware"].iloc[0]
            )
            scalings.append(
                means.reset_index().assign(panel=name, speedup=lambda each: each["time"].iloc[0] / each["time"])
            )
    if not scalings:
        return None
    data = pd.concat(scalings, ignore_index=True).drop(columns="time")
    counts, (colour, marker) = sorted(map(int, data["threads"].unique())), canvas.looks.channels(data["library"])
    x = alt.X("threads:Q", **log_axis("Threads", counts, labels="d", ticks=[*counts]))
    y = alt.Y("speedup:Q", **log_axis("Speed-up", data["speedup"], [counts[-1] / counts[0]]))
    base, panels = alt.Chart().encode(x, y, colour), {}
    for name, own in by_panel(data):
        fewest, most = own["threads"].min(), own["threads"].max()
        panels[name] = layered(
            dashed((fewest, 1), (most, most / fewest), x=x, y=y), base.mark_line(strokeWidth=1), *points(base, marker)
        )
    return Drawing("Thread scaling", data, panels, min(canvas.columns(), len(panels)), ["The dashed line is ideal."])


def _alike(rows: pd.DataFrame) -> pd.DataFrame:
    """Those of the version and kernel that ran at most thread counts. A version that is a digest changes with them."""
    kind = rows["version"].str.replace(r"^build \w+$", "", regex=True).fillna("") + rows["kernel"].fillna("")
    return rows[kind == rows.groupby(kind)["threads"].nunique().idxmax()]
