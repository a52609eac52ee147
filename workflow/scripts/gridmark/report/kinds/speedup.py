"""Speed-up over the baseline: one row per case or, if there are many cases, a scatter plot against size."""

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import with_rates, work_column
from gridmark.report.style import (
    CROWD,
    DASHED,
    LIBRARY_STEP,
    LINE,
    WORK_TITLES,
    Canvas,
    Drawing,
    by_panel,
    layered,
    log_axis,
    points,
    scatter,
    scatter_note,
    wrapped,
)

# The greatest height, in points, at which one row per case still fits a page.
TALLEST = 560


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    is_baseline = rows["library"] == rows["baseline"]
    # A ratio is noisy if either of its times is.
    noisy = rows["noisy"] | (rows["noisy"] & is_baseline).groupby([rows["place"], rows["case"]]).transform("any")
    rows = with_rates(rows).assign(noisy=noisy, panel=rows["place"])[rows["speedup"].notna() & ~is_baseline]
    if rows.empty:
        return None
    columns = min(canvas.columns(), rows["panel"].nunique())
    labels = {label: wrapped(label, 0.38 * canvas.width / columns) for label in rows["case"].unique()}
    step = max(LINE * max(map(len, labels.values())) + 4, 6 + LIBRARY_STEP * rows["library"].nunique())
    is_listed = len(labels) * step <= TALLEST or not rows["work"].all()
    data = rows[["panel", "baseline", "library", "case", "work", "speedup", "speedup_low", "speedup_high", "noisy"]]
    data = data.assign(label=data["case"].map(labels).str.join("\n")) if is_listed else data

    colour, marker = canvas.looks.channels(data["library"])
    panels = {}
    for name, panel_rows in by_panel(data):
        title = f"Speed-up over {panel_rows['baseline'].iloc[0]}"
        ratios = log_axis(title, [1], data["speedup"], data["speedup_low"], data["speedup_high"])
        base = alt.Chart().encode(colour)
        middle: alt.X | alt.Y
        if is_listed:
            base = base.encode(*canvas.rows_by_library("label", data["library"]))
            whiskers = base.encode(alt.X("speedup_low:Q", **ratios), alt.X2("speedup_high:Q"))
            middle = alt.X("speedup:Q", **ratios)
            layers = points(base.encode(middle), marker)
        else:
            base = base.encode(alt.X("work:Q", **log_axis(WORK_TITLES[work_column(rows)], data["work"], labels="~s")))
            whiskers = base.encode(alt.Y("speedup_low:Q", **ratios), alt.Y2("speedup_high:Q"))
            middle = alt.Y("speedup:Q", **ratios)
            layers = scatter(base, middle, marker, panel_rows)
        if len(panel_rows) <= CROWD:
            layers.insert(0, whiskers.mark_rule(strokeWidth=0.7, opacity=1 if is_listed else 0.4))
        parity = alt.Chart(alt.InlineData([{"speedup": 1}])).mark_rule(**DASHED)
        height = panel_rows["case"].nunique() * step if is_listed else 170
        panels[name] = layered(*layers, parity.encode(middle), height=height)
    return Drawing("Speed-up", data, panels, columns, scatter_note(data))
