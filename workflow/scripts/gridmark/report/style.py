"""What all figures share: type, axes, and a colour and marker for each library."""

import math
from collections.abc import Iterable
from itertools import count
from typing import Any

import altair as alt
import pandas as pd

from gridmark.libraries import LIBRARIES

# Okabe and Ito's colours, which stay apart for colour-blind readers, without the yellow; then darker ones.
COLOURS = [
    "#0072B2",
    "#000000",
    "#56B4E9",
    "#009E73",
    "#882255",
    "#E69F00",
    "#D55E00",
    "#888888",
    "#CC79A7",
    "#332288",
    "#999933",
    "#117733",
    "#661100",
    "#44AA99",
    "#AA4499",
    "#8C6D31",
    "#EE3377",
    "#555588",
    "#66AA00",
]
MARKERS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right", "triangle-left"]
WORK_TITLES = {"flops": "FLOPs per call", "bytes": "Bytes per call"}
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"  # the first comes with the renderer
CONFIG: dict[str, Any] = {
    "font": FONT,
    "background": "white",
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 13, "subtitleFontSize": 11, "subtitleColor": "#444"},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
        "gridColor": "#e8e8e8",
        "labelLimit": 260,
    },
    "legend": {"labelFontSize": 11, "symbolOpacity": 1, "symbolSize": 70, "labelLimit": 260},
}


class Look:
    """A built-in library looks the same in every suite; the user's own take the places after them."""

    def __init__(self, libraries: Iterable[str]) -> None:
        own = sorted(set(libraries) - LIBRARIES.keys())
        self.places = dict(zip([*LIBRARIES, *own], count()))

    def in_order(self, libraries: Iterable[str]) -> list[str]:
        return sorted(set(libraries), key=self.places.__getitem__)

    def encode(self, libraries: Iterable[str]) -> tuple[alt.Color, alt.Shape]:
        shown = self.in_order(libraries)

        def scale(choices: list[str]) -> alt.Scale:
            return alt.Scale(domain=shown, range=[choices[self.places[name] % len(choices)] for name in shown])

        return alt.Color("library:N", title=None, scale=scale(COLOURS)), alt.Shape(
            "library:N", title=None, scale=scale(MARKERS)
        )


def points(chart: alt.Chart, marker: alt.Shape) -> list[alt.Chart]:
    """Filled markers, and hollow ones for noisy results."""
    steady = chart.transform_filter("!datum.noisy").mark_point(filled=True, size=40, opacity=0.9)
    noisy = chart.transform_filter("datum.noisy").mark_point(fill="white", size=30, strokeWidth=1.1, opacity=0.9)
    return [steady.encode(marker), noisy.encode(marker)]


def noise_note(rows: pd.DataFrame) -> str:
    return " Hollow markers are noisy." if rows["noisy"].any() else ""


def log_axis(low: float, high: float, label_format: str = ",~r") -> dict[str, Any]:
    """The scale and ticks of a logarithmic channel: a little margin, and few enough labels to read."""
    margin = max(1.05, (high / low) ** 0.03)
    low, high = low / margin, high * margin
    decades = math.log10(high / low)
    steps = (1,) if decades > 3 else (1, 2, 5) if decades > 1 else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [tick for power in powers for step in steps if low <= (tick := step * 10.0**power) <= high]
    axis = alt.Axis(values=ticks if len(ticks) > 2 else alt.Undefined, format=label_format, labelOverlap="greedy")
    return {"scale": alt.Scale(type="log", domain=[low, high], nice=False), "axis": axis}
