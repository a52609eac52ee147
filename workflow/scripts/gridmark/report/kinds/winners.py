"""The winner map: the fastest library at each point of a grid of three parameters, the workload's `grid_axes`."""

from math import prod

import pandas as pd

from gridmark.analysis.cases import workload_of
from gridmark.analysis.contests import Contest, contests
from gridmark.analysis.pairs import both_ways
from gridmark.base.numbers import rounded
from gridmark.report.gaps import CANNOT_RUN, gaps_note
from gridmark.report.marks import COLOUR, IS_RESULT, Legend, data_of, layer, panel
from gridmark.report.style import AXIS_WIDTH, TYPE, Canvas, Drawing, by_panel, with_panels

CELL_WIDTH, CELL_HEIGHT = 27, 20
MOST_STEPS, MOST_CELLS = 12, 1000
# The keys of a cell with no winner.
TIE, ALONE = "tie", "no rival"
KEYS = {TIE: "M-1,-.6h2v.35h-2ZM-1,.25h2v.35h-2Z", ALONE: "M-1,-.17h2v.35h-2Z"}


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    if not (axes := list(workload_of(rows).grid_axes or [])):
        return None
    grids = [
        _cells(contest, place_rows)
        for _, place_rows in rows.groupby("place")
        if place_rows["library"].nunique() > 1 and _is_grid(place_rows.drop_duplicates("case"), axes)
        for contest in contests(place_rows)
    ]
    if not grids:
        return None
    y_name, x_name, panel_name = axes
    cells = pd.concat(grids).sort_values(["place", panel_name], kind="stable")
    heights, widths = sorted(set(map(int, cells[y_name]))), sorted(set(map(int, cells[x_name])))
    if len(widths) * CELL_WIDTH + AXIS_WIDTH > canvas.width:
        return None
    data = data_of(with_panels(cells, f"{panel_name} = " + cells[panel_name].astype(str)), *axes, "lead", "is_tie")
    data = data.drop(columns=["id", "noisy"])
    legend = Legend.of(cells[cells["_series"] == cells["contender"]], canvas.looks)
    keys = {key: shape for key, shape in KEYS.items() if (data["_series"] == key).any()}
    legend = legend.explaining(data, keys)

    bare = {"labelAngle": 0, "domain": False, "ticks": False, "labelOverlap": "greedy", "labelPadding": 2}
    cell = {
        channel: {"field": name, "type": "ordinal", "scale": {"type": "band", "domain": steps}, "axis": bare}
        for channel, name, steps in [("x", x_name, widths), ("y", y_name, heights[::-1])]
    }
    layers = [
        layer("rect", cell, IS_RESULT, fill=COLOUR, stroke="white", opacity=0.16),
        legend.markers(cell, yOffset=-4),
        layer("text", cell | {"text": {"field": "lead"}}, f"{IS_RESULT} && datum.lead", fontSize=TYPE - 1, dy=5),
        *legend.gaps(cell, xOffset=9, yOffset=-4),
    ]
    panels = {name: panel(*layers, height=len(heights) * CELL_HEIGHT) for name, _ in by_panel(data)}
    columns = canvas.columns(len(panels), len(widths) * CELL_WIDTH + AXIS_WIDTH)
    notes = [gaps_note(rows[rows["place"].isin(data["place"])])]
    footnote = "Numbers are the next library's time over the winner's." if data["lead"].any() else ""
    return Drawing("Winners", data, panels, columns, notes, legend.labels, footnote)


def _cells(contest: Contest, rows: pd.DataFrame) -> pd.DataFrame:
    """For each case, its fastest library with its least lead over another; and one of its gaps, if it has any."""
    pairs, results = both_ways(contest.pairs), contest.rows.reset_index(drop=True)
    results = results.assign(lead=pairs.groupby("second")["ratio"].min())
    first = results.sort_values(["won", "tied", "lead"], ascending=False, kind="stable").drop_duplicates("case")
    first = first.assign(
        lead=first["lead"].map(lambda ratio: f"{rounded(ratio, 2 if ratio >= 1.1 else 3)}×").where(first["won"], ""),
        is_tie=first["tied"],
        _series=first["contender"].where(first["won"], first["tied"].map({True: TIE, False: ALONE})),
    )
    gaps = rows[rows["_gap"].notna() & (rows["_gap"] != CANNOT_RUN)].sort_values("_gap", kind="stable")
    cells = pd.concat([first, gaps.assign(lead="", is_tie=False, _series=gaps["_gap"]).drop_duplicates("case")])
    return cells.assign(ids=cells["case"].map(rows.dropna(subset="id").groupby("case")["id"].agg(list)))


def _is_grid(cases: pd.DataFrame, axes: list[str]) -> bool:
    """Whether the cases fill most of a small grid, one to a cell, with at least two axes that vary."""
    steps = [cases[name].nunique() for name in axes]
    is_full = len(cases) == len(cases.drop_duplicates(axes)) >= 0.75 * prod(steps) and sorted(steps)[1] > 1
    return is_full and max(steps) <= MOST_STEPS and len(cases) <= MOST_CELLS
