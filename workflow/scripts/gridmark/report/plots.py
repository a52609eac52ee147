"""A quantity for each case and series, with its interval: the plot behind throughput, speed-up, latency and systems."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gridmark.analysis.speeds import shared
from gridmark.report.axes import NUMBER, reach, value_at, value_axis, with_room_below
from gridmark.report.gaps import gaps_note, results_in, stacked
from gridmark.report.layouts import Layout
from gridmark.report.marks import (
    BY_SERIES,
    COLOUR,
    DASHES,
    IS_RESULT,
    Legend,
    at,
    data_of,
    guide,
    layer,
    panel,
    starred,
)
from gridmark.report.style import AXIS_WIDTH, Canvas, Drawing, Spec, by_panel, with_panels, wrapped

# A panel with more than CROWD points becomes a cloud. Its trend line has BINS points, and the cloud is drawn on a
# grid of SPOTS, each about as large as a dot.
CROWD, BINS, SPOTS = 400, 10, {"x": 200, "y": 65}
# A line of more points has a band in place of whiskers, and only MARKERS_ON_A_LINE markers.
DENSE, MARKERS_ON_A_LINE = 20, 7
SLOT = 7.5  # the height of a gap's mark
# In points, between the series of one case, so that their whiskers do not hide each other.
STEP_ON_LINES, STEP_APART = 1.3, 6


@dataclass(frozen=True)
class Quantity:
    title: str
    columns: tuple[str, str, str]  # the value, and the ends of its interval
    text: Callable[[float], str]  # one value, beside a bar
    labels: str = NUMBER  # of its axis
    scale: str | None = None
    # A dashed line at this column's value in each panel, and its key in the legend.
    guide: str | None = None
    guide_key: str = ""
    titles: Mapping[str, str] = field(default_factory=dict)  # for the places whose title differs


def plot(
    title: str, rows: pd.DataFrame, quantity: Quantity, canvas: Canvas, layout: Layout, legend: Legend, kept: list[str]
) -> Drawing:
    """`rows` need `_series`. The columns in `kept` go into the figure's data besides those that it draws."""
    value, low, high = quantity.columns
    note, is_placed = gaps_note(rows), rows["case"].isin(layout.positions).all()
    if layout.details:
        rows = with_panels(rows, rows["case"].map(layout.details))
    data = data_of(rows, *kept, *quantity.columns)
    data = data.assign(_at=data["case"].map(layout.positions).astype(float), _joined=data["case"].isin(layout.joined))
    data = data.dropna(subset="_at").sort_values("_at", kind="stable")
    data = data.iloc[np.argsort(pd.Index(rows["panel"].unique()).get_indexer(data["panel"]), kind="stable")]
    columns = layout.columns or canvas.columns(data["panel"].nunique())
    is_list, margin = layout.list_height is not None, layout.label_width + 8 if layout.list_height else AXIS_WIDTH
    width, height = (
        canvas.panel_width(columns, margin),
        layout.list_height or canvas.panel_height(columns, data["panel"].nunique()),
    )

    is_cloud = not layout.is_named and not data["_joined"].all() and data.groupby("panel").size().max() > CROWD
    is_dense = not layout.is_named and data[data["_joined"]].groupby("panel")["_at"].nunique().max() > DENSE
    data = _spread(data, layout, legend, height if is_list else width, is_still=is_cloud or is_dense)
    data = _thinned(data, legend) if is_dense else data.assign(_marked=not is_cloud)
    data["_starred"] = starred(data) & data["_marked"]
    data = data.assign(_slot=0.0) if is_list else stacked(data, ["panel", "_spot"])

    results, guides = results_in(data), data[quantity.guide].dropna() if quantity.guide else pd.Series()
    span = reach(results[value], results[low], results[high])
    values = value_axis(quantity.title, canvas.figure.scale or quantity.scale, span, guides, labels=quantity.labels)
    if data["_gap"].notna().any():
        slot = SLOT / (width if is_list else height)
        values = with_room_below(values, min(0.4, slot * (data["_slot"].max() + 1.3)))
        data["_floor"] = value_at(values, slot * (data["_slot"] + 0.65))
    legend = legend.explaining(data, {quantity.guide_key: DASHES} if len(guides) else {})

    along, across = ("y", "x") if is_list else ("x", "y")
    cases, panels = layout.axis | {"title": canvas.figure.x_title or layout.axis["title"]}, {}
    for name, panel_rows in by_panel(data):
        own_title = canvas.figure.y_title or quantity.titles.get(panel_rows["place"].iloc[0], quantity.title)
        axis = values | {"title": wrapped(own_title, (width if is_list else height) + 20)}
        middle = {along: at(cases, "_x"), across: at(axis, value)}
        ends = {along: at(cases, "_x"), across: at(axis, low), f"{across}2": {"field": high}}
        layers = [stripes(along, cases)] if layout.is_named else []
        if quantity.guide and panel_rows[quantity.guide].notna().any():
            layers.append(guide({across: panel_rows[quantity.guide].max()}, **{across: axis}))
        if is_cloud:
            layers += _cloud(middle, legend)
        else:
            if is_dense:
                layers.append(layer("area", ends | BY_SERIES, "datum._joined", fill=COLOUR, opacity=0.18))
            layers.append(legend.whiskers(ends, f"{IS_RESULT} && !datum._joined" if is_dense else IS_RESULT))
            # A gap has no value, so it breaks its line.
            layers += legend.lines(middle, "datum._joined") if layout.joined else []
            layers += [legend.markers(middle, f"{IS_RESULT} && datum._marked"), *legend.stars(middle)]
        layers += legend.gaps({along: at(cases, "_x" if is_list else "_at"), across: at(axis, "_floor")})
        panels[name] = panel(*layers, height=height)

    notes = [_cloud_note(results) if is_cloud else _interval_note(results, quantity, is_dense, span)]
    notes, footnote = ([*notes, note], "") if is_placed else (notes, note)
    return Drawing(title, data, panels, columns, notes, legend.labels, footnote, margin)


def _cloud_note(results: pd.DataFrame) -> str:
    is_alike = all(len(shared(own, ["_series"])) == len(own) for _, own in by_panel(results))
    return (
        f"Each dot is a case, and lines join the medians{'' if is_alike else ', which are not all of the same cases'}."
    )


def _interval_note(results: pd.DataFrame, quantity: Quantity, is_dense: bool, span: list[float]) -> str:
    _, low, high = (results[column] for column in quantity.columns)
    if not (low < high).any():
        return ""
    cut = "; the longest are cut off" if low.min() < span[0] / 1.06 or high.max() > span[1] * 1.06 else ""
    return f"{'Bands' if is_dense else 'Whiskers'} show 95% intervals{cut}."


def _spread(data: pd.DataFrame, layout: Layout, legend: Legend, length: float, is_still: bool) -> pd.DataFrame:
    """Add `_x`, where a result is drawn: beside the others of its case. `_spot` is the same for marks that collide."""
    (start, end), count = layout.axis["scale"]["domain"], len(legend.series)
    scaled = np.log if (is_log := layout.axis["scale"]["type"] == "log") else np.asarray
    share = (scaled(data["_at"]) - scaled(start)) / (scaled(end) - scaled(start))
    room = length * np.diff(np.unique(share)).min(initial=1)
    step = min(STEP_APART if layout.is_named else STEP_ON_LINES, (0.8 if layout.is_named else 0.3) * room / count)
    steps = np.where(data["_joined"], min(step, STEP_ON_LINES), step) * (not is_still)
    lanes = data["_series"].map({name: index - (count - 1) / 2 for index, name in enumerate(legend.series)})
    shift = lanes.fillna(0) * steps / length * (scaled(end) - scaled(start))
    return data.assign(
        _x=data["_at"] * np.exp(shift) if is_log else data["_at"] + shift, _spot=np.round(share * length / SLOT)
    )


def _thinned(data: pd.DataFrame, legend: Legend) -> pd.DataFrame:
    """Add `_marked` to a few points of each line, at different ones for each series."""
    every = max(1, data["_at"].nunique() // MARKERS_ON_A_LINE)
    lanes = data["_series"].map({name: index for index, name in enumerate(legend.series)})
    turn = data.groupby(["panel", "_series"]).cumcount() + lanes * every // len(legend.series)
    return data.assign(_marked=(turn % every == 0) | ~data["_joined"])


def stripes(along: str, cases: Spec) -> Spec:
    """Shade every second case, so that each mark clearly belongs to one."""
    bands = [{"start": index - 0.5, "end": index + 0.5} for index in range(1, len(cases["axis"]["values"]), 2)]
    encoding = {along: at(cases, "start"), f"{along}2": {"field": "end"}}
    return layer("rect", encoding, color="#888888", opacity=0.09) | {"data": {"values": bands}}


def _cloud(position: Spec, legend: Legend) -> list[Spec]:
    """Faint dots under a line of each series' medians. Dots that overlap become one, which keeps the PDF small."""
    medians = [{"op": "median", "field": axis["field"], "as": axis["field"]} for axis in position.values()]

    def merged(drawn: Spec, grid: Mapping[str, int]) -> Spec:
        cells = [
            {"calculate": f"round({steps} * {_share(position[name])})", "as": f"_{name}_cell"}
            for name, steps in grid.items()
        ]
        groups = {
            "aggregate": [*medians, {"op": "count", "as": "_count"}],
            "groupby": [*(cell["as"] for cell in cells), "_series"],
        }
        return drawn | {"transform": [{"filter": IS_RESULT}, *cells, groups, *drawn["transform"]]}

    opacity = {"expr": "1 - pow(0.75, datum._count)"}
    dots = layer("circle", position, "true", fill=COLOUR, size=4, opacity=opacity)
    trend = [*legend.lines(position), legend.markers(position)]
    return [merged(dots, SPOTS), *(merged(drawn, {"x": BINS}) for drawn in trend)]


def _share(axis: Spec) -> str:
    """An expression for how far along its axis a row lies."""
    (low, high), value = axis["scale"]["domain"], f"datum.{axis['field']}"
    return (
        f"log({value} / {low}) / {math.log(high / low)}"
        if axis["scale"]["type"] == "log"
        else f"({value} - {low}) / {high - low}"
    )
