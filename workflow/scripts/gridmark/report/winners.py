"""The winner map: which library is quickest at each point of a grid of three sizes."""

from math import prod

import altair as alt
import pandas as pd

from gridmark.report.numbers import times
from gridmark.report.rankings import Contest
from gridmark.report.style import Look

TITLE = "Winner"
SIZES = ["m", "n", "k"]
CELL_WIDTH, CELL_HEIGHT, PAGE_WIDTH = 62, 30, 900
MOST_STEPS, MOST_CELLS = 12, 1000


def subtitle(contest: Contest) -> str:
    return "The quickest library, and its lead over the next. Pale cells are ties."


def draw(contest: Contest, look: Look) -> alt.ConcatChart | None:
    if contest.workload != "gemm" or contest.rows["library"].nunique() < 2:
        return None
    cells = _cells(contest.rows)
    steps = [cells[name].nunique() for name in SIZES]
    is_grid = len(cells) == len(cells.drop_duplicates(SIZES)) >= 0.75 * prod(steps) and sorted(steps)[1] > 1
    if not is_grid or max(steps) > MOST_STEPS or len(cells) > MOST_CELLS:
        return None

    colour, _ = look.encode(cells["library"])
    heights, widths = (sorted(cells[name].unique().tolist()) for name in "mn")
    place = [
        alt.X("n:O", scale=alt.Scale(domain=widths), axis=alt.Axis(labelAngle=0, domain=False, ticks=False)),
        alt.Y("m:O", scale=alt.Scale(domain=heights[::-1]), axis=alt.Axis(domain=False, ticks=False)),
    ]

    def panel(k: object, own: pd.DataFrame) -> alt.LayerChart:
        base = alt.Chart(own).encode(*place)
        strength = alt.Opacity("is_tie:N", scale=alt.Scale(domain=[False, True], range=[0.5, 0.15]), legend=None)
        layers = [
            base.mark_rect(stroke="white", strokeWidth=2).encode(colour.legend(None), strength),
            base.mark_text(fontSize=10, dy=-6, limit=CELL_WIDTH - 2, fontWeight="bold").encode(text="library:N"),
            base.mark_text(fontSize=10, dy=6).encode(text="lead:N"),
        ]
        title = alt.Title(f"k = {k}", fontSize=11, anchor="middle", frame="group")
        return alt.LayerChart(layer=layers, title=title, width=steps[1] * CELL_WIDTH, height=steps[0] * CELL_HEIGHT)

    columns = max(1, PAGE_WIDTH // (steps[1] * CELL_WIDTH + 70))
    return alt.concat(*(panel(k, own) for k, own in cells.groupby("k")), columns=columns)


def _cells(rows: pd.DataFrame) -> pd.DataFrame:
    by_case = rows.sort_values("median_s", kind="stable").groupby("case")
    first, second = (by_case.nth(place).set_index("case") for place in (0, 1))
    others_low = by_case.nth(slice(1, None)).groupby("case")["low_s"].min().reindex(first.index)
    leads = (second["median_s"].reindex(first.index) / first["median_s"]).map(times)
    return first[[*SIZES, "library"]].assign(lead=leads, is_tie=others_low <= first["high_s"])
