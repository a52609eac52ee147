"""A colour and a marker for each library. The markers differ too, so that a figure can be read in greyscale."""

from collections import Counter
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import pandas as pd

from gridmark.config.palette import NAMED_COLOURS, NAMED_MARKERS, polygon
from gridmark.libraries import built_in_looks

# No built-in library has this colour. It is too close to red for the two to share a report.
HIGHLIGHT, TOO_CLOSE = NAMED_COLOURS["crimson"], NAMED_COLOURS["red"]
# In the order that they are handed out: the clearest first.
COLOURS = [
    NAMED_COLOURS[name]
    for name in "blue orange green purple indigo sky wine brown teal olive forest pink black red grey".split()  # noqa: SIM905
]
PLAIN_MARKERS = ["circle", "square", "triangle-up", "diamond", "triangle-down", NAMED_MARKERS["star"]]
MARKERS = list(dict.fromkeys([*PLAIN_MARKERS, NAMED_MARKERS["pentagon"], polygon(6), *NAMED_MARKERS.values()]))


class Look(NamedTuple):
    colour: str
    marker: str


class Looks:
    """The looks of a history's libraries, which hold for all of its figures.

    The suite's choices come first, then each built-in library's own look. The rest take the colours and markers that
    are least used, and the first highlighted library takes crimson. A library's further builds keep its colour.
    """

    def __init__(self, history: pd.DataFrame) -> None:
        libraries = history.drop_duplicates("library").sort_values("display_order").set_index("library")
        self.highlighted = set(libraries.index[libraries["highlight"]])
        colours, markers = (libraries[part].dropna().to_dict() for part in Look._fields)
        markers = {name: NAMED_MARKERS[marker] for name, marker in markers.items()}
        if (first := next((name for name in libraries.index if name in self.highlighted), None)) and (
            HIGHLIGHT not in colours.values()
        ):
            colours.setdefault(first, HIGHLIGHT)
        reserved = {*colours.values(), *markers.values(), *([TOO_CLOSE] if HIGHLIGHT in colours.values() else [])}
        for name, (colour, marker) in built_in_looks().items():
            for chosen, part in [
                (colours, NAMED_COLOURS.get(colour, colour)),
                (markers, NAMED_MARKERS.get(marker, marker)),
            ]:
                if name in libraries.index and part not in reserved:
                    chosen.setdefault(name, part)
        self._uses: Counter[object] = Counter([*colours.values(), *markers.values(), *(reserved & {TOO_CLOSE})])
        self._uses.update(Look(colour, markers[name]) for name, colour in colours.items() if name in markers)
        self.looks = {str(name): self._completed(colours.get(name), markers.get(name)) for name in libraries.index}
        self._of_contenders: dict[str, Look] = {}
        builds = history.sort_values("is_current", ascending=False, kind="stable")[["library", "contender"]]
        for library, names in builds.drop_duplicates().groupby("library", sort=False)["contender"]:
            look = self.looks[str(library)]
            for index, name in enumerate(names):
                self._of_contenders[name] = self._completed(look.colour, None) if index else look

    def of(self, contender: str) -> Look:
        return self._of_contenders[contender]

    def _completed(self, colour: str | None, marker: str | None) -> Look:
        """Fill in what is missing with the least used, as a pair first of all and then each by itself."""
        uses = self._uses
        look = min(
            map(Look._make, product([colour] if colour else COLOURS, [marker] if marker else MARKERS)),
            key=lambda look: (uses[look], uses[look.marker], uses[look.colour]),
        )
        uses.update([look, *(part for part, given in zip(look, [colour, marker], strict=True) if not given)])
        return look


def plain_looks(names: Iterable[str]) -> dict[str, Look]:
    """For series that are not libraries."""
    return {
        name: Look(COLOURS[index % len(COLOURS)], PLAIN_MARKERS[index % len(PLAIN_MARKERS)])
        for index, name in enumerate(names)
    }
