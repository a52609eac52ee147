"""Speed-up over the baseline: a row for each case, or against size where they are many."""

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

# Past this many points, a row for each case would not fit a page.
TALLEST = 560


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    is_baseline = rows["library"] == rows["baseline"]
    noisy = rows["noisy"] | (rows["noisy"] & is_baseline).groupby([rows["place"], rows["case"]]).transform("any")
    rows = with_rates(rows).assign(noisy=noisy, panel=rows["place"])[rows["speedup"].notna() & ~is_baseline]
    if rows.empty:
        return None
    columns = min(canvas.columns(), rows["panel"].nunique())
    labels = {each: wrapped(each, 0.38 * canvas.width / columns) for each in rows["case"].unique()}
    step = max(LINE * max(map(len, labels.values())) + 4, 6 + LIBRARY_STEP * rows["library"].nunique())
    is_listed = len(labels) * step <= TALLEST or not rows["work"].all()
    data = rows[["panel", "baseline", "library", "case", "work", "speedup", "speedup_low", "speedup_high", "noisy"]]
    data = data.assign(label=data["case"].map(labels).str.join("\n")) if is_listed else data

    (colour, marker), panels = canvas.looks.channels(data["library"]), {}
    for name, own in by_panel(data):
        ratios = log_axis(
            f"Speed-up over {own['baseline'].iloc[0]}", [1], *(data[each] for each in data if "speedup" in str(each))
        )
        base, middle = alt.Chart().encode(colour), (alt.X if is_listed else alt.Y)("speedup:Q", **ratios)
        if is_listed:
            base = base.encode(*canvas.rows_by_library("label", data["library"]))
            whiskers = base.encode(alt.X("speedup_low:Q", **ratios), alt.X2("speedup_high:Q"))
        else:
            base = base.encode(alt.X("work:Q", **log_axis(WORK_TITLES[work_column(rows)], data["work"], labels="~s")))
            whiskers = base.encode(alt.Y("speedup_low:Q", **ratios), alt.Y2("speedup_high:Q"))
        parity = alt.Chart(alt.InlineData([{"speedup": 1}])).mark_rule(**DASHED)
        panels[name] = layered(
            *[whiskers.mark_rule(strokeWidth=0.7, opacity=1 if is_listed else 0.4)] * (len(own) <= CROWD),
            *(scatter(base, middle, marker, own) if isinstance(middle, alt.Y) else points(base.encode(middle), marker)),
            parity.encode(middle),
            height=own["case"].nunique() * step if is_listed else 170,
        )
    return Drawing("Speed-up", data, panels, columns, scatter_note(data))
