"""A colour and a marker for each library. The markers differ too, so that a figure can be read in greyscale."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, product

import altair as alt

from gridmark.base.digests import digest
from gridmark.base.variants import in_natural_order, variant_of
from gridmark.config.palette import NAMED_COLOURS, NAMED_MARKERS, polygon
from gridmark.libraries import built_in_looks

COLOURS = list(NAMED_COLOURS.values())
PLAIN_MARKERS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
PLAIN_MARKERS += [NAMED_MARKERS["saltire"], NAMED_MARKERS["star"]]
# For libraries that declare no look.
SPARE_MARKERS = [
    polygon(6, 0.5, reach=1.4),
    "M-1.1,1V-1H1.1V1H.45V-.3H-.45V1Z",  # arch
    polygon(5, 0.45, 1 / 2, 1.4),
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
