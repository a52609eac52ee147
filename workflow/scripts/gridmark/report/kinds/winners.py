"""The winner map: which library is quickest at each point of a grid of three sizes."""

from math import prod

import altair as alt
import pandas as pd

from gridmark.analysis.leads import with_costs, with_leads
from gridmark.base.numbers import rounded
from gridmark.report.style import AXIS_WIDTH, TYPE, Canvas, Drawing, by_panel, layered, points

SIZES = ["m", "n", "k"]
CELL_WIDTH, CELL_HEIGHT = 23, 20
MOST_STEPS, MOST_CELLS = 12, 1000


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    if rows["workload"].iloc[0] != "gemm":
        return None
    grids = [
        cells for _, own in rows.groupby("place") if _is_grid(cells := _cells(own)) and own["library"].nunique() > 1
    ]
    if not grids or (data := pd.concat(grids))["n"].nunique() * CELL_WIDTH + AXIS_WIDTH > canvas.width:
        return None
    place = data["place"] + ", " if rows["place"].nunique() > 1 else ""
    data = data.assign(panel=place + "k = " + data["k"].astype(str)).sort_values(["place", "k"], kind="stable")
    (colour, marker), (heights, widths) = (
        canvas.looks.channels(data["library"]),
        (sorted(set(map(int, data[each]))) for each in "mn"),
    )
    bare = alt.Axis(labelAngle=0, domain=False, ticks=False, labelOverlap="greedy")
    base = alt.Chart().encode(
        alt.X("n:O", scale=alt.Scale(type="band", domain=widths), axis=bare),
        alt.Y("m:O", scale=alt.Scale(type="band", domain=heights[::-1]), axis=bare),
    )
    markers = points(base.encode(colour), marker, hollow="is_tie")
    for each in markers:
        each.mark.yOffset = -4
    layers = [
        base.mark_rect(stroke="white", opacity=0.2).encode(alt.Fill("library:N", scale=colour["scale"], legend=None)),
        *markers,
        base.mark_text(fontSize=TYPE - 1, dy=5).encode(text="lead:N"),
    ]
    panels = {name: layered(*layers, height=len(heights) * CELL_HEIGHT) for name, _ in by_panel(data)}
    columns = min(len(panels), canvas.columns(len(widths) * CELL_WIDTH + AXIS_WIDTH))
    notes = ["Numbers are the next library's time over the winner's. Hollow markers are ties."]
    return Drawing("Winners", data, panels, columns, notes + ([] if len(place) else [data["place"].iloc[0]]))


def _cells(rows: pd.DataFrame) -> pd.DataFrame:
    by_case = with_leads(with_costs(rows), ["case"]).sort_values("median_s", kind="stable").groupby("case")
    first, second = (by_case.nth(place).set_index("case") for place in (0, 1))
    leads = (second["median_s"].reindex(first.index) / first["median_s"]).map(lambda each: rounded(each, 2))
    return first[["place", *SIZES, "library"]].assign(lead=leads, is_tie=first["tied"])


def _is_grid(cells: pd.DataFrame) -> bool:
    steps = [cells[name].nunique() for name in SIZES]
    is_full = len(cells) == len(cells.drop_duplicates(SIZES)) >= 0.75 * prod(steps) and sorted(steps)[1] > 1
    return is_full and max(steps) <= MOST_STEPS and len(cells) <= MOST_CELLS
