"""The winner map: the fastest library at each point of a grid of three parameters, the workload's `grid_axes`."""

from math import prod

import altair as alt
import pandas as pd

from gridmark.analysis.cases import workload_of
from gridmark.analysis.leads import with_costs, with_leads
from gridmark.base.numbers import rounded
from gridmark.report.style import AXIS_WIDTH, TYPE, Canvas, Drawing, by_panel, layered, points

CELL_WIDTH, CELL_HEIGHT = 23, 20
MOST_STEPS, MOST_CELLS = 12, 1000


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    axes = workload_of(rows).grid_axes
    if not axes:
        return None
    y_name, x_name, panel_name = axes
    grids = []
    for _, place_rows in rows.groupby("place"):
        cells = _cells(place_rows, list(axes))
        if place_rows["library"].nunique() > 1 and _is_grid(cells, list(axes)):
            grids.append(cells)
    if not grids:
        return None
    data = pd.concat(grids)
    heights, widths = sorted(set(map(int, data[y_name]))), sorted(set(map(int, data[x_name])))
    if len(widths) * CELL_WIDTH + AXIS_WIDTH > canvas.width:
        return None

    has_places = rows["place"].nunique() > 1
    place = data["place"] + ", " if has_places else ""
    data = data.assign(panel=place + f"{panel_name} = " + data[panel_name].astype(str))
    data = data.sort_values(["place", panel_name], kind="stable")
    colour, marker = canvas.looks.channels(data["library"])
    bare = alt.Axis(labelAngle=0, domain=False, ticks=False, labelOverlap="greedy")
    base = alt.Chart().encode(
        alt.X(f"{x_name}:O", scale=alt.Scale(type="band", domain=widths), axis=bare),
        alt.Y(f"{y_name}:O", scale=alt.Scale(type="band", domain=heights[::-1]), axis=bare),
    )
    markers = points(base.encode(colour), marker, hollow="is_tie")
    for layer in markers:
        layer.mark.yOffset = -4
    layers = [
        base.mark_rect(stroke="white", opacity=0.2).encode(alt.Fill("library:N", scale=colour["scale"], legend=None)),
        *markers,
        base.mark_text(fontSize=TYPE - 1, dy=5).encode(text="lead:N"),
    ]
    panels = {name: layered(*layers, height=len(heights) * CELL_HEIGHT) for name, _ in by_panel(data)}
    columns = min(len(panels), canvas.columns(len(widths) * CELL_WIDTH + AXIS_WIDTH))
    notes = ["Numbers are the next library's time over the winner's. Hollow markers are ties."]
    if not has_places:
        notes.append(data["place"].iloc[0])
    return Drawing("Winners", data, panels, columns, notes)


def _cells(rows: pd.DataFrame, axes: list[str]) -> pd.DataFrame:
    """One row per case: its fastest library, and the runner-up's time divided by the winner's."""
    by_case = with_leads(with_costs(rows), ["case"]).sort_values("median_s", kind="stable").groupby("case")
    first, second = (by_case.nth(rank).set_index("case") for rank in (0, 1))
    leads = (second["median_s"].reindex(first.index) / first["median_s"]).map(lambda ratio: rounded(ratio, 2))
    return first[["place", *axes, "library"]].assign(lead=leads, is_tie=first["tied"])


def _is_grid(cells: pd.DataFrame, axes: list[str]) -> bool:
    """Whether the cases fill most of a small grid, one to a cell, with at least two axes that vary."""
    steps = [cells[name].nunique() for name in axes]
    is_full = len(cells) == len(cells.drop_duplicates(axes)) >= 0.75 * prod(steps) and sorted(steps)[1] > 1
    return is_full and max(steps) <= MOST_STEPS and len(cells) <= MOST_CELLS
