"""The figures that a suite declares."""

import re
from collections.abc import Collection, Sequence
from typing import Any, ClassVar

from gridmark.base.errors import unknown
from gridmark.base.spelling import plain
from gridmark.base.variants import library_meant
from gridmark.config.documents import Document, Route, Section
from gridmark.config.figure_kinds import CAPTIONS, WIDTHS, Figure
from gridmark.config.parameters import readers
from gridmark.config.values import listed
from gridmark.workloads import WORKLOADS, Case

# The columns that a filter may use besides a case's parameters. Their values depend on the store, so any is valid.
RESULT_COLUMNS = ["library", "system", "device", "hardware", "threads", "version"]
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
    for index, section in enumerate(sections):
        route: Route = ["figures", index]
        name, kind = section.name or f"figure{index + 1}", plain(section.kind)
        if kind not in CAPTIONS:
            raise document.error([*route, "kind"], unknown("kind", section.kind, CAPTIONS))
        if not re.fullmatch(r"\w[\w-]{0,80}", name, re.ASCII) or name in [other.name for other in figures]:
            raise document.error([*route, "name"], "a figure needs a name of its own, of letters, digits, - and _")
        try:
            baseline = section.baseline and library_meant(section.baseline, libraries)
        except ValueError as error:
            raise document.error([*route, "baseline"], str(error)) from error
        chosen = {
            plain(key): _values(document, [*route, "filter", key], listed(value), workloads or WORKLOADS.values())
            for key, value in section.filter.items()
        }
        figures.append(Figure(kind, name, chosen, baseline, section.title or "", *_size(document, route, section.size)))
    return tuple(figures)


def _values(document: Document, route: Route, values: list[Any], workloads: Collection[type[Case]]) -> list[Any]:
    column, names = plain(route[-1]), [workload.workload for workload in workloads]
    if column in RESULT_COLUMNS:
        return [plain(value) for value in values]
    if column == "workload":
        if absent := next((value for value in values if plain(value) not in names), None):
            raise document.error(route, f"in the suite: {unknown('workload', absent, names)}")
        return [plain(value) for value in values]
    if not (reads := [readers(workload)[column] for workload in workloads if column in readers(workload)]):
        valid = ["workload", *RESULT_COLUMNS, *(name for workload in workloads for name in readers(workload))]
        raise document.error(route, unknown("column", route[-1], valid))
    problems = []
    for read in reads:
        try:
            return [plain(read(value)) for value in values]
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
