"""Speed-up against the number of threads, for each system that was measured with several."""

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import geometric_mean, shared
from gridmark.report.style import Canvas, Drawing, by_panel, dashed, layered, log_axis, points


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    scalings = []
    for (system, _), library_rows in rows.groupby(["system", "library"]):
        comparable = shared(_of_one_build(library_rows), ["threads"])
        if comparable["threads"].nunique() < 2:
            continue
        means = comparable.groupby("threads").agg(
            library=("library", "first"), cases=("case", "size"), time=("median_s", geometric_mean)
        )
        name = comparable["hardware"].iloc[0]
        if rows["system"].nunique() > 1:
            name += f" ({str(system)[-6:]})"
        scalings.append(means.assign(panel=name, speedup=means["time"].iloc[0] / means["time"]).reset_index())
    if not scalings:
        return None
    data = pd.concat(scalings, ignore_index=True).drop(columns="time")
    counts = sorted(map(int, data["threads"].unique()))
    colour, marker = canvas.looks.channels(data["library"])
    x = alt.X("threads:Q", **log_axis("Threads", counts, labels="d", ticks=[*counts]))
    y = alt.Y("speedup:Q", **log_axis("Speed-up", data["speedup"], [counts[-1] / counts[0]]))
    base, panels = alt.Chart().encode(x, y, colour), {}
    for name, panel_rows in by_panel(data):
        fewest, most = panel_rows["threads"].min(), panel_rows["threads"].max()
        panels[name] = layered(
            dashed((fewest, 1), (most, most / fewest), x=x, y=y), base.mark_line(strokeWidth=1), *points(base, marker)
        )
    return Drawing("Thread scaling", data, panels, min(canvas.columns(), len(panels)), ["The dashed line is ideal."])


def _of_one_build(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of the version and kernel that were measured at the most thread counts.

    A version that is only a build digest is ignored, because it changes with the thread count.
    """
    build = rows["version"].str.replace(r"^build \w+$", "", regex=True).fillna("") + rows["kernel"].fillna("")
    return rows[build == rows.groupby(build)["threads"].nunique().idxmax()]
