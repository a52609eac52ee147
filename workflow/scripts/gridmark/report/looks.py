"""A colour and a marker for each library. The markers differ too, so that a figure can be read in greyscale."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import chain, product

import altair as alt

from gridmark.base.digests import digest
from gridmark.base.variants import in_natural_order, variant_of
from gridmark.libraries import built_in_looks


def _polygon(corners: int, inner: float | None = None, turn: float = 0, reach: float = 1.2) -> str:
    """The SVG path of a regular polygon of radius `reach`, rotated by `turn` of a full circle.

    With `inner` it is a star, whose inner corners lie at that fraction of the radius.
    """
    radii = [reach, reach * inner] * corners if inner else [reach] * corners
    points = []
    for index, radius in enumerate(radii):
        angle = 2 * math.pi * (index / len(radii) + turn)
        points.append(f"{radius * math.sin(angle):.2f},{-radius * math.cos(angle):.2f}")
    return f"M{'L'.join(points)}Z"


# The names that an adapter's `Look` can use. The colours are Okabe and Ito's, which colour-blind readers can tell
# apart, and then some of Paul Tol's. Built-in libraries that share a colour seldom share a figure.
NAMED_COLOURS = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "black": "#000000",
    "orange": "#E69F00",
    "pink": "#CC79A7",
    "sky": "#56B4E9",
    "wine": "#882255",
    "indigo": "#332288",
    "olive": "#999933",
    "grey": "#888888",
    "forest": "#117733",
}
# Markers besides Vega's, which are circle, square, diamond, cross, and triangle-up, -down, -left and -right.
NAMED_MARKERS = {
    "saltire": _polygon(4, 0.3, 1 / 8, 1.5),
    "star": _polygon(5, 0.45, reach=1.4),
    "spark": _polygon(4, 0.35, reach=1.5),
    "burst": _polygon(7, 0.55, reach=1.35),
    "wye": _polygon(3, 0.28, 1 / 2, 1.5),
    "tripod": _polygon(3, 0.28, reach=1.5),
    "pentagon": _polygon(5),
    "shield": _polygon(5, turn=1 / 2),
    "hourglass": "M-1,-1H1L-1,1H1Z",
    "bow": "M-1,-1V1L1,-1V1Z",
    "dash": "M-1.3,-.4H1.3V.4H-1.3Z",
    "post": "M-.4,-1.3H.4V1.3H-.4Z",
    "dome": "M-1.2,.6A1.2,1.2 0 0 1 1.2,.6Z",
    "bowl": "M1.2,-.6A1.2,1.2 0 0 1 -1.2,-.6Z",
    "slash": "M.2,-1.1H1.2L-.2,1.1H-1.2Z",
    "backslash": "M-1.2,-1.1H-.2L1.2,1.1H.2Z",
    "trapezoid-up": "M-1.1,.8L-.5,-.8H.5L1.1,.8Z",
    "trapezoid-down": "M-1.1,-.8L-.5,.8H.5L1.1,-.8Z",
}
COLOURS = list(NAMED_COLOURS.values())
PLAIN_MARKERS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
PLAIN_MARKERS += [NAMED_MARKERS["saltire"], NAMED_MARKERS["star"]]
# For libraries that declare no look.
SPARE_MARKERS = [
    _polygon(6, 0.5, reach=1.4),
    "M-1.1,1V-1H1.1V1H.45V-.3H-.45V1Z",  # arch
    _polygon(5, 0.45, 1 / 2, 1.4),
    "M0,-1.5L.6,0L0,1.5L-.6,0Z",  # kite
    "M-1,-1V1H1Z",  # four right triangles
    "M-1,-1H1V1Z",
    "M-1,1H1V-1Z",
    "M-1,1V-1H1Z",
    "M-1,-1H1V-.3H.35V1H-.35V-.3H-1Z",  # T
    "M-1,-1H-.3V.3H1V1H-1Z",  # L
    "M-1.2,-1L0,0L1.2,-1L0,1.2Z",  # two arrowheads
    "M-1.2,1L0,0L1.2,1L0,-1.2Z",
    "M1,-1.1H-1V1.1H1V.45H-.3V-.45H1Z",  # bracket
]


class Looks:
    """A library that declares no look gets one from a hash of its name, so that it is the same in every figure.

    If an earlier name has taken that marker, it gets the next of those that are least used. The variants of a swept
    library come last, in the order of their values, and each takes the colour that is least used so far.
    """

    def __init__(self, libraries: Iterable[str]) -> None:
        self.looks = {
            name: (NAMED_COLOURS.get(colour, colour), NAMED_MARKERS.get(marker, marker))
            for name, (colour, marker) in built_in_looks().items()
        }
        names = set(libraries)
        variants = in_natural_order(name for name in names if variant_of(name).setting)
        for name in sorted(names.difference(self.looks, variants)):
            start, uses = int(digest(name), 16), Counter(marker for _, marker in self.looks.values())
            candidates = range(start, start + len(SPARE_MARKERS))
            index = min(candidates, key=lambda candidate: uses[SPARE_MARKERS[candidate % len(SPARE_MARKERS)]])
            self.looks[name] = COLOURS[index % len(COLOURS)], SPARE_MARKERS[index % len(SPARE_MARKERS)]
        for name in variants:
            self.looks[name] = _least_used([look for other, look in self.looks.items() if other in names])

    def in_order(self, libraries: Iterable[str]) -> list[str]:
        shown = set(libraries)
        return [name for name in self.looks if name in shown]

    def channels(self, libraries: Iterable[str]) -> tuple[alt.Color, alt.Shape]:
        shown = self.in_order(libraries)
        return channels("library", shown, *zip(*map(self.looks.__getitem__, shown), strict=True))


def _least_used(taken: list[tuple[str, str]]) -> tuple[str, str]:
    """The colour and spare marker that are least used: together first of all, and then each by itself."""
    pairs, parts = Counter(taken), Counter(chain(*taken))
    return min(product(COLOURS, SPARE_MARKERS), key=lambda look: (pairs[look], parts[look[1]], parts[look[0]]))


def channels(
    field: str, names: list[str], colours: Iterable[str], markers: Iterable[str]
) -> tuple[alt.Color, alt.Shape]:
    colour, marker = (alt.Scale(domain=names, range=list(values)) for values in (colours, markers))
    return alt.Color(f"{field}:N", title=None, scale=colour), alt.Shape(f"{field}:N", title=None, scale=marker)
