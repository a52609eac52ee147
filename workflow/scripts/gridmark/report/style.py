"""What all figures share: fonts, lengths and panels. Lengths are in printed points."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gridmark.config.figure_kinds import Figure
from gridmark.report.looks import Looks

# A part of a Vega-Lite specification.
type Spec = dict[str, Any]

TYPE, LINE = 8, 9  # font size, line height
AXIS_WIDTH, PANEL_SPACING, NARROWEST_PANEL = 34, 10, 165
# A panel's height as a share of its width, and its least and greatest height.
ASPECT, STACKED_ASPECT, LOWEST_PANEL, HIGHEST_PANEL = 0.54, 0.4, 72, 135
INK = "#444444"
# Liberation Sans, as shares of the font size. Other letters count as 0.56.
LETTER_WIDTHS = {**dict.fromkeys(" .,:;'|!ijlIft[]/", 0.27), **dict.fromkeys("()-r³²", 0.34)}
LETTER_WIDTHS |= {**dict.fromkeys("ABCDEGHKNOPQRSUVXYw", 0.72), **dict.fromkeys("MWm%", 0.86)}
LABELS = {"labelFontSize": TYPE, "labelLimit": 0, "titleFontSize": TYPE, "titleFontWeight": "normal"}
AXIS_LINES = {"gridColor": "#e4e4e4", "gridWidth": 0.5, "domainColor": INK, "domainWidth": 0.6, "tickColor": INK}
CONFIG: Spec = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",  # the first comes with the renderer
    "background": "white",
    "padding": 2,
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": TYPE + 1, "subtitleFontSize": TYPE, "subtitleColor": INK},
    "axis": LABELS | AXIS_LINES | {"tickSize": 3, "tickWidth": 0.6, "labelSeparation": 3, "labelLineHeight": LINE},
    "text": {"fontSize": TYPE},
    "legend": LABELS | {"orient": "bottom", "offset": 6, "rowPadding": 1, "labelOffset": 2, "symbolOpacity": 1},
}


@dataclass(frozen=True)
class Canvas:
    figure: Figure
    looks: Looks

    @property
    def width(self) -> int:
        return self.figure.width

    def columns(self, panels: int, narrowest: float | None = None) -> int:
        """As many as fit, in rows of equal length. By default even one column of a paper takes two panels."""
        most = max(1, int(self.width // narrowest)) if narrowest else max(2, self.width // NARROWEST_PANEL)
        return -(-panels // -(-panels // most))

    def panel_width(self, columns: int, margin: float = AXIS_WIDTH) -> float:
        """The width of the plot, without the `margin` that its axis and labels take."""
        return (self.width - 4 - PANEL_SPACING * (columns - 1)) / columns - margin

    def panel_height(self, columns: int, panels: int = 1) -> int:
        """Panels that stand above each other are flatter."""
        aspect = ASPECT if panels <= columns else STACKED_ASPECT
        return round(min(HIGHEST_PANEL, max(LOWEST_PANEL, aspect * self.panel_width(columns))))


@dataclass(frozen=True)
class Drawing:
    """Each panel shows the rows of `data` whose `panel` is its title. Columns that start with _ only lay them out.

    A row has the `id` of the result that it shows, or the `ids` of those that it is made from.
    """

    title: str
    data: pd.DataFrame
    panels: dict[str, Spec]
    columns: int
    notes: list[str] = field(default_factory=list)  # for the caption
    legend: list[str] = field(default_factory=list)  # its labels
    footnote: str = ""  # what is missing and has no mark. It stays in a figure that has no title
    margin: float = AXIS_WIDTH  # an estimate of each panel's width outside its plot


def by_panel(data: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((str(name), panel_rows) for name, panel_rows in data.groupby("panel", sort=False))


def with_panels(rows: pd.DataFrame, detail: pd.Series | None = None) -> pd.DataFrame:
    """A panel for each place and value of `detail`. Its title leaves out a place that all panels have."""
    if detail is None:
        return rows.assign(panel=rows["place"])
    return rows.assign(panel=detail + ", " + rows["place"] if rows["place"].nunique() > 1 else detail)


def text_width(text: str) -> float:
    """Of its longest line."""
    return TYPE * max(
        sum(LETTER_WIDTHS.get(letter, 0.56 if letter < "\u2e80" else 1) for letter in line) for line in text.split("\n")
    )


def wrapped(text: str, width: float) -> list[str]:
    """Lines break after the × of a shape, and at spaces but those before a bare number, as in "batch 4"."""
    lines: list[str] = []
    for word in re.findall(r"[^ ×]+(?:(?<=[a-z]) \d+(?!\S))?×? *|× *", text):
        if lines and text_width((lines[-1] + word).rstrip()) <= width:
            lines[-1] += word
        else:
            lines.append(word)
    return [line.rstrip() for line in lines] or [""]


def typeset(label: str) -> str:
    """A case's label as a paper would print it: 64x64x64 is 64³, and 64x16 is 64×16."""
    label = re.sub(r"(?<![\w.])(\d+)x\1x\1(?![\w.])", r"\1³", label)
    return re.sub(r"(?<![\w.])\d+(x\d+)+(?![\w.])", lambda shape: shape[0].replace("x", "×"), label)
