"""What all figures share: fonts, axes, markers and panels. Lengths are in printed points."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import altair as alt
import pandas as pd

from gridmark.report.looks import Looks

TYPE, LETTER, LINE = 8, 4.4, 9  # font size, widest letter, line height
NARROWEST_PANEL, AXIS_WIDTH, LIBRARY_STEP = 230, 45, 4
DASHED: dict[str, Any] = {"strokeDash": [4, 3], "color": "#444", "strokeWidth": 0.8}
# A scatter plot with more than CROWD points becomes a cloud. Its trend line has BINS points, and the cloud is drawn
# on a grid of SPOTS × SPOTS.
CROWD, BINS, SPOTS = 400, 10, 200
WORK_TITLES = {"flops": "FLOPs per call", "bytes": "Bytes per call"}
LABELS = {"labelFontSize": TYPE, "labelLimit": 0, "titleFontSize": TYPE, "titleFontWeight": "normal"}
CONFIG: dict[str, Any] = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",  # the first comes with the renderer
    "background": "white",
    "padding": 2,
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": TYPE + 1, "subtitleFontSize": TYPE, "subtitleColor": "#444"},
    "axis": LABELS | {"gridColor": "#e4e4e4", "gridWidth": 0.5, "tickSize": 3, "labelSeparation": 3},
    "legend": LABELS | {"orient": "bottom", "symbolOpacity": 1, "symbolSize": 40, "offset": 8, "rowPadding": 1},
}


@dataclass(frozen=True)
class Canvas:
    width: int
    looks: Looks

    def columns(self, narrowest: float = NARROWEST_PANEL) -> int:
        return max(1, int(self.width // narrowest))

    def rows_by_library(self, field: str, libraries: pd.Series) -> tuple[alt.Y, alt.YOffset]:
        """Channels that give each value of `field` a band, with one line of height `LIBRARY_STEP` per library."""
        axis, bands = lines_axis(True, grid=True, tickBand="extent"), alt.Scale(paddingInner=0, paddingOuter=0)
        order = alt.Scale(domain=self.looks.in_order(libraries), paddingOuter=0.7)
        return alt.Y(f"{field}:N", sort=None, axis=axis, scale=bands), alt.YOffset("library:N", scale=order)


@dataclass(frozen=True)
class Drawing:
    """Each panel shows the rows of `data` whose `panel` is its title."""

    title: str
    data: pd.DataFrame
    panels: dict[str, alt.LayerChart]
    columns: int
    notes: list[str] = field(default_factory=list)
    legend: str | None = "library"


def by_panel(data: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((str(name), panel_rows) for name, panel_rows in data.groupby("panel", sort=False))


def layered(*layers: alt.Chart, height: float = 150) -> alt.LayerChart:
    return alt.LayerChart(layer=list(layers), height=height)


def points(chart: alt.Chart, marker: alt.Shape, count: int = 1, hollow: str = "noisy") -> list[alt.Chart]:
    """Filled markers, and hollow ones where the column `hollow` is true. Markers shrink as `count` grows."""
    size = 26 if count <= 150 else 12 if count <= 1500 else 6
    filled = chart.transform_filter(f"!datum.{hollow}").mark_point(filled=True, size=size, opacity=0.9)
    empty = chart.transform_filter(f"datum.{hollow}").mark_point(size=0.8 * size, strokeWidth=size / 32, opacity=0.9)
    return [filled.encode(marker), empty.encode(marker)]


def scatter(chart: alt.Chart, y: alt.Y, marker: alt.Shape, rows: pd.DataFrame) -> list[alt.Chart]:
    """Plot points against `work`. Too many points become a faint cloud, under a line of each library's medians."""
    if len(rows) <= CROWD:
        return points(chart.encode(y), marker, len(rows))
    name, step = str(y.shorthand).partition(":")[0], max(0.1, math.log(rows["work"].max() / rows["work"].min()) / BINS)
    binned = chart.transform_calculate(bin=f"round(log(datum.work) / {step:.3f})")
    medians: dict[str, Any] = {column: f"median({column})" for column in ["work", name]}
    trend = binned.transform_aggregate(groupby=["bin", "library"], **medians).encode(y)
    # Merge overlapping points into one that is as dark as all of them together. This keeps the PDF small.
    spans = {column: max(0.1, math.log(rows[column].max() / rows[column].min())) for column in medians}
    spots: dict[str, Any] = {
        f"at_{column}": f"round(log(datum.{column}) * {SPOTS / spans[column]:.1f})" for column in spans
    }
    cloud = chart.transform_calculate(**spots).transform_aggregate(
        count="count()", groupby=[*spots, "library"], **medians
    )
    cloud = cloud.transform_calculate(dark="1 - pow(0.8, datum.count)").encode(y, alt.Opacity("dark:Q", scale=None))
    return [cloud.mark_circle(size=4), trend.mark_line(strokeWidth=1), *points(trend, marker)]


def scatter_note(rows: pd.DataFrame) -> list[str]:
    sizes = rows.groupby("panel").size()
    notes = ["Lines through a cloud join its medians."] if sizes.max() > CROWD else []
    return notes + noise_note(rows[rows["panel"].map(sizes) <= CROWD])


def noise_note(rows: pd.DataFrame) -> list[str]:
    return ["Hollow markers are noisy."] if rows["noisy"].any() else []


def dashed(*ends: tuple[float, float], x: Any, y: Any) -> alt.Chart:
    """A dashed line through these points, on a panel's x and y channels."""
    names = [channel.shorthand.partition(":")[0] for channel in (x, y)]
    data = alt.InlineData([dict(zip(names, map(float, end), strict=True)) for end in ends])
    line: alt.Chart = alt.Chart(data).mark_line(**DASHED, clip=True)
    return line.encode(x, y)


def wrapped(text: str, width: float) -> list[str]:
    return textwrap.wrap(text, max(8, int(width / LETTER)))


def lines_axis(is_vertical: bool, **options: Any) -> alt.Axis:
    """An axis whose labels may have several lines."""
    centred = (
        {"labelOffset": alt.ExprRef(f"(1 - length(split(datum.value, '\\n'))) * {LINE / 2}")} if is_vertical else {}
    )
    lines = {"labelExpr": "split(datum.label, '\\n')", "labelLineHeight": LINE, "labelAngle": 0, "title": None}
    return alt.Axis(**lines | centred | options)  # type: ignore[arg-type]


def log_axis(title: str | None, *values: Any, labels: str = ",~r", ticks: list[float] | None = None) -> dict[str, Any]:
    """The scale and ticks of a logarithmic channel: a little margin, and few enough labels to read."""
    known = pd.concat(list(map(pd.Series, values))).dropna().astype(float)
    margin = max(1.1, (known.max() / known.min()) ** 0.04)
    low, high = known.min() / margin, known.max() * margin
    decades = math.log10(high / low)
    steps = (1,) if decades > 2.5 else (1, 2, 5) if decades > 0.8 else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1, 1 + int(decades // 7))
    ticks = ticks or [tick for power in powers for step in steps if low <= (tick := step * 10.0**power) <= high]
    if len(ticks) < 2 and decades < 0.3:
        ticks = [float(f"{end:.2g}") for end in (low * 1.05, high / 1.05)]
    axis = alt.Axis(values=ticks, format=labels, labelOverlap="greedy")
    return {"title": title, "scale": alt.Scale(type="log", domain=[low, high], nice=False), "axis": axis}


def time_axis(title: str, *values: Any) -> dict[str, Any]:
    channel = log_axis(title, *values, labels="~s")
    channel["axis"].labelExpr = "datum.value < 1 ? replace(datum.label, /(\\D)$/, ' $1s') : datum.value + ' s'"
    return channel
