"""The figures that a suite declares."""

import re
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

from gridmark.base.errors import unknown
from gridmark.base.spelling import plain, respelled
from gridmark.config.axes import listed
from gridmark.config.documents import Document, Route, Section
from gridmark.config.figure_kinds import CAPTIONS, WIDTHS, Figure
from gridmark.config.parameters import readers
from gridmark.workloads import WORKLOADS, Case

# Besides a case's parameters. Which values these have depends on the store.
OF_RESULTS = ["library", "system", "device", "hardware", "threads", "version"]
POINTS_PER_INCH, LEAST_INCHES, MOST_INCHES = 72, 2, 20


class FigureSection(Section):
    aliases: ClassVar[dict[str, str]] = {"where": "filter", "type": "kind", "width": "size"}

    kind: str
    name: str | None = None
    filter: dict[str, Any] = {}  # noqa: RUF012
    baseline: str | None = None
    title: str | None = None
    size: str | list[float] = "two-column"


def figures_of(
    sections: Sequence[FigureSection], document: Document, workloads: Collection[type[Case]], libraries: Collection[str]
) -> tuple[Figure, ...]:
    figures: list[Figure] = []
    for index, each in enumerate(sections):
        route: Route = ["figures", index]
        name, kind = each.name or f"figure{index + 1}", plain(each.kind)
        if kind not in CAPTIONS:
            raise document.error([*route, "kind"], unknown("kind", each.kind, CAPTIONS))
        if not re.fullmatch(r"\w[\w-]{0,80}", name, re.ASCII) or name in [other.name for other in figures]:
            raise document.error([*route, "name"], "a figure needs a name of its own, of letters, digits, - and _")
        if (baseline := each.baseline and respelled(each.baseline, libraries)) and baseline not in libraries:
            raise document.error([*route, "baseline"], unknown("library", baseline, libraries))
        chosen = {
            plain(key): _values(document, [*route, "filter", key], listed(value), workloads or WORKLOADS.values())
            for key, value in each.filter.items()
        }
        figures.append(Figure(kind, name, chosen, baseline, each.title or "", *_size(document, route, each.size)))
    return tuple(figures)


def _values(document: Document, route: Route, values: list[Any], workloads: Collection[type[Case]]) -> list[Any]:
    column, names = plain(route[-1]), [each.workload for each in workloads]
    if column in OF_RESULTS:
        return [plain(each) for each in values]
    if column == "workload":
        if stranger := next((each for each in values if plain(each) not in names), None):
            raise document.error(route, f"in the suite: {unknown('workload', stranger, names)}")
        return [plain(each) for each in values]
    if not (reads := [readers(each)[column] for each in workloads if column in readers(each)]):
        valid = ["workload", *OF_RESULTS, *(name for each in workloads for name in readers(each))]
        raise document.error(route, unknown("column", route[-1], valid))
    problems = []
    for read in reads:
        try:
            return [plain(read(each)) for each in values]
        except ValueError as error:
            problems.append(str(error))
    raise document.error(route, problems[0])


def _size(document: Document, route: Route, size: str | list[float]) -> tuple[int, int | None]:
    if isinstance(size, str) and plain(size) in WIDTHS:
        return WIDTHS[plain(size)], None
    if (
        isinstance(size, str)
        or len(size) != 2
        or size[0] < LEAST_INCHES
        or not 1 <= size[1] <= max(size) <= MOST_INCHES
    ):
        sizes = f"[width, height] in inches, from [{LEAST_INCHES}, 1] to [{MOST_INCHES}, {MOST_INCHES}]"
        raise document.error([*route, "size"], f"expected {', '.join(WIDTHS)} or {sizes}")
    return round(size[0] * POINTS_PER_INCH), round(size[1] * POINTS_PER_INCH)
