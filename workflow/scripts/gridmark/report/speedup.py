"""Speed-up over the baseline."""

import altair as alt

from gridmark.report.rankings import Contest
from gridmark.report.style import WORK_TITLES, Look, log_axis, noise_note, points

TITLE = "Speed-up"
WIDTH, HEIGHT = 560, 300
# Past this many cases, a row for each would not fit a page.
MOST_ROWS = 24


def subtitle(contest: Contest) -> str:
    text = "The baseline's time over the library's, so above 1 is faster. Bars show 95% intervals."
    return text + noise_note(contest.rows)


def draw(contest: Contest, look: Look) -> alt.LayerChart | None:
    rows = contest.rows[contest.rows["speedup"].notna() & (contest.rows["library"] != contest.baseline)]
    if rows.empty:
        return None
    noisy_baselines = contest.rows.loc[contest.rows["noisy"] & (contest.rows["library"] == contest.baseline), "case"]
    rows = rows.assign(noisy=rows["noisy"] | rows["case"].isin(noisy_baselines), work=rows[contest.work])
    colour, marker = look.encode(rows["library"])
    axis = log_axis(min(1, rows["speedup_low"].min()), max(1, rows["speedup_high"].max()))
    axis["title"] = f"Speed-up over {contest.baseline}"
    base = alt.Chart(rows[["library", "case", "work", "speedup", "speedup_low", "speedup_high", "noisy"]]).encode(
        colour
    )
    parity = alt.Chart(alt.Data(values=[{"speedup": 1}])).mark_rule(strokeDash=[4, 3])  # type: ignore[no-untyped-call]

    middle: alt.X | alt.Y
    if (cases := rows["case"].nunique()) <= MOST_ROWS:
        order = rows.sort_values("work", kind="stable")["case"].unique().tolist()
        lines = alt.Axis(grid=True, tickBand="extent", gridColor="#ccc")
        base = base.encode(
            alt.Y("case:N", title=None, sort=order, axis=lines, scale=alt.Scale(paddingInner=0, paddingOuter=0)),
            alt.YOffset("library:N", scale=alt.Scale(domain=look.in_order(rows["library"]), paddingOuter=1)),
        )
        middle, ends = alt.X("speedup:Q", **axis), [alt.X("speedup_low:Q", **axis), alt.X2("speedup_high:Q")]
        height = cases * (14 + 3 * rows["library"].nunique())
    else:
        base = base.encode(
            alt.X("work:Q", title=WORK_TITLES[contest.work], **log_axis(rows["work"].min(), rows["work"].max(), "~s"))
        )
        middle, ends = alt.Y("speedup:Q", **axis), [alt.Y("speedup_low:Q", **axis), alt.Y2("speedup_high:Q")]
        height = HEIGHT
    markers = points(base.encode(middle), marker)
    return alt.LayerChart(
        layer=[base.mark_rule().encode(*ends), *markers, parity.encode(middle)], width=WIDTH, height=height
    )
