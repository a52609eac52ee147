"""The marks of a figure, and the legend that explains every one of them. Both take their looks from one scale."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from gridmark.config.palette import polygon
from gridmark.report.gaps import CANNOT_RUN, FAILED, GAPS, NOT_MEASURED
from gridmark.report.looks import Look, Looks
from gridmark.report.style import INK, Spec

IS_RESULT, IS_GAP = "!isValid(datum._gap)", "isValid(datum._gap)"
NOISY = "noisy"
# Only a panel's markers have the scales. Other marks look theirs up, since Vega-Lite would merge them into the legend.
COLOUR = {"expr": "scale('fill', datum._series)"}
BY_SERIES = {"detail": {"field": "_series", "type": "ordinal"}}
# Outlines are filled paths, so that the legend draws them as it does any marker. A hole runs the other way round.
RING = "M-1.2,0a1.2,1.2 0 1 1 2.4,0a1.2,1.2 0 1 1 -2.4,0ZM-.92,0a.92,.92 0 1 0 1.84,0a.92,.92 0 1 0 -1.84,0Z"
DASHES = "M-1.7,-.15h1.4v.3h-1.4ZM.3,-.15h1.4v.3h-1.4Z"
KEYS = {
    FAILED: RING + "M-.8,-.58L-.58,-.8L.8,.58L.58,.8ZM.58,-.8L.8,-.58L-.58,.8L-.8,.58Z",
    NOT_MEASURED: RING,
    CANNOT_RUN: RING + "M-1,-.14H1V.14H-1Z",
    NOISY: polygon(6, 0.3, reach=0.75),
}
# Areas, in square points.
MARKER, HIGHLIGHTED_MARKER, KEY = 23, 36, 30


def layer(mark: str, encoding: Spec, where: str | None = None, **style: Any) -> Spec:
    """`where` is a condition on a row, in Vega's expressions."""
    return {"mark": {"type": mark, **style}, "encoding": encoding} | (
        {"transform": [{"filter": where}]} if where else {}
    )


def panel(*layers: Spec, height: float) -> Spec:
    return {"layer": list(layers), "height": height}


def guide(*ends: Mapping[str, float], **channels: Spec) -> Spec:
    """A dashed line through points, each with a value for every channel. With one channel, it is a rule."""
    encoding = {name: channel | {"field": name} for name, channel in channels.items()}
    line = layer("line" if len(channels) > 1 else "rule", encoding, color=INK, strokeDash=[4, 3], strokeWidth=0.7)
    return line | {"data": {"values": [{name: float(end[name]) for name in channels} for end in ends]}}


@dataclass(frozen=True)
class Legend:
    """The looks of the values of the column `_series`, and after them the keys to a figure's other marks."""

    series: Mapping[str, Look]
    highlighted: frozenset[str] = frozenset()
    keys: Mapping[str, str] = field(default_factory=dict)  # the shape of each
    scale: float = 1  # of the markers' area

    @classmethod
    def of(cls, rows: pd.DataFrame, looks: Looks) -> Self:
        """For the contenders of these rows."""
        names = rows.drop_duplicates("contender").sort_values(["display_order", "contender"])
        highlighted = frozenset(names.loc[names["highlight"], "contender"])
        # Nothing stands out among several if everything does.
        return cls(
            {name: looks.of(name) for name in names["contender"]},
            highlighted if len(highlighted) < max(2, len(names)) else frozenset(),
        )

    def explaining(self, data: pd.DataFrame, keys: Mapping[str, str] = {}) -> Self:
        """With these keys, and those to the gaps and noisy results in `data`. Markers shrink in a crowded panel."""
        present = {*data.get("_gap", []), *([NOISY] if "_starred" in data and data["_starred"].any() else [])}
        used = {name: KEYS[name] for name in [NOISY, *GAPS] if name in present and name not in self.series}
        count = data.groupby("panel").size().max()
        return type(self)(self.series, self.highlighted, {**keys, **used}, 1 if count <= 150 else 0.55)

    @property
    def labels(self) -> list[str]:
        return [*self.series, *self.keys]

    def colour(self) -> Spec:
        colours = [*(look.colour for look in self.series.values()), *(INK for _ in self.keys)]
        return self._channel(colours)

    def markers(self, position: Spec, where: str = IS_RESULT, **style: Any) -> Spec:
        """These make the legend. The highlighted ones lie on top."""
        shapes = [*(look.marker for look in self.series.values()), *self.keys.values()]
        sizes = [self.scale * (HIGHLIGHTED_MARKER if name in self.highlighted else MARKER) for name in self.series]
        weight = f"{self._is_highlighted('datum.value')} ? 'bold' : 'normal'"
        legend = {
            "legend": {
                "type": "symbol",
                "labelFontWeight": {"expr": weight},
            }
        }
        encoding = {
            "fill": self.colour() | legend,
            "shape": self._channel(shapes),
            "size": self._channel([*sizes, *(KEY for _ in self.keys)]),
        }
        parts = [
            layer("point", position | encoding, part, filled=True, opacity=1, strokeWidth=0, **style)
            for part in self._by_depth
        ]
        return {"transform": [{"filter": where}], "layer": parts}

    def lines(self, position: Spec, where: str = IS_RESULT, **style: Any) -> list[Spec]:
        """The highlighted ones are thicker, and lie on top."""
        encoding, style = position | BY_SERIES, style | {"stroke": COLOUR}
        widths = [0.8, 1.8] if self.highlighted else [1]
        return [
            layer("line", encoding, " && ".join(filter(None, [where, part])), strokeWidth=width, **style)
            for part, width in zip(self._by_depth, widths, strict=True)
        ]

    def whiskers(self, position: Spec, where: str = IS_RESULT, **style: Any) -> Spec:
        return layer("rule", position, where, stroke=COLOUR, strokeWidth=0.7, **style)

    def gaps(self, position: Spec, **style: Any) -> list[Spec]:
        """A ring for each gap, in its series' colour."""
        if not self.keys.keys() & GAPS:
            return []
        look = {"fill": COLOUR, "shape": {"expr": "scale('shape', datum._gap)"}, "size": KEY}
        return [layer("point", position, IS_GAP, opacity=1, strokeWidth=0, **look, **style)]

    def keyed(self, key: str, position: Spec, where: str, **style: Any) -> list[Spec]:
        """The mark of one of the keys, if the figure has it."""
        look = {"filled": True, "opacity": 1, "strokeWidth": 0, "color": INK, "size": KEY}
        return [layer("point", position, where, shape=self.keys[key], **look | style)] if key in self.keys else []

    def stars(self, position: Spec) -> list[Spec]:
        """An asterisk beside the marker of each noisy result."""
        return self.keyed(NOISY, position, f"{IS_RESULT} && datum._starred", xOffset=3.6, yOffset=-3.6)

    @property
    def _by_depth(self) -> list[str | None]:
        """The conditions for the series that lie below, and for those on top."""
        is_highlighted = self._is_highlighted("datum._series")
        return [f"!{is_highlighted}", is_highlighted] if self.highlighted else [None]

    def _is_highlighted(self, name: str) -> str:
        return f"(indexof({json.dumps(sorted(self.highlighted))}, {name}) >= 0)"

    def _channel(self, values: Iterable[object]) -> Spec:
        scale = {"type": "ordinal", "domain": self.labels, "range": list(values)}
        return {"field": "_series", "type": "ordinal", "title": None, "scale": scale}


def data_of(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """These columns, with those that identify a result and choose its mark. A series is a contender by default."""
    identity = ["panel", "id", "ids", "place", "library", "contender", "case", "status"]
    rows = rows if "_series" in rows else rows.assign(_series=rows["contender"])
    return rows.filter(list(dict.fromkeys([*identity, *columns, "noisy", "_gap", "_series"])))


def starred(rows: pd.DataFrame) -> pd.Series:
    """The noisy results, unless they are most: an asterisk on each would say no more than the caption does."""
    noisy = rows["noisy"] & rows["_gap"].isna()
    return noisy & (2 * noisy.sum() <= rows["_gap"].isna().sum())


def at(channel: Spec, column: str) -> Spec:
    return channel | {"field": column}
