"""The figures and tables that a suite declares."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, ClassVar, Literal

from gridmark.base.errors import unknown
from gridmark.base.spelling import plain
from gridmark.base.variants import libraries_meant, library_meant
from gridmark.config.documents import Document, Route, Section
from gridmark.config.figure_kinds import CAPTIONS, HAS_AXES, TABLE_KINDS, WIDTHS, DeclaredTable, Figure
from gridmark.config.parameters import readers
from gridmark.config.values import listed
from gridmark.workloads import WORKLOADS, Case

# The columns that a filter may use besides a case's parameters. Their values depend on the store, so any is valid.
RESULT_COLUMNS = ["library", "system", "device", "hardware", "threads", "version"]
POINTS_PER_INCH, LEAST_INCHES, MOST_INCHES = 72, 2, 20
Workloads = Collection[type[Case]]


class TableSection(Section):
    aliases: ClassVar[dict[str, str]] = {"where": "filter", "type": "kind"}

    kind: str = "times"
    name: str | None = None
    filter: dict[str, Any] = {}  # noqa: RUF012
    baseline: str | None = None


class FigureSection(TableSection):
    aliases: ClassVar[dict[str, str]] = TableSection.aliases | {"width": "size", "x_axis": "x", "y_scale": "scale"}

    kind: str
    title: str | None = None
    size: str | list[float] = "two-column"
    x: str | None = None
    x_title: str | None = None
    y_title: str | None = None
    scale: Literal["linear", "log"] | None = None


def tables_of(
    sections: Sequence[TableSection], document: Document, workloads: Workloads, libraries: Collection[str]
) -> tuple[DeclaredTable, ...]:
    return tuple(_declared("table", TABLE_KINDS, sections, document, workloads, libraries))


def figures_of(
    sections: Sequence[FigureSection], document: Document, workloads: Workloads, libraries: Collection[str]
) -> tuple[Figure, ...]:
    figures = []
    for index, common in enumerate(_declared("figure", CAPTIONS, sections, document, workloads, libraries)):
        section, route = sections[index], ("figures", index)
        width, height = _size(document, route, section.size)
        texts = section.model_dump(include={"x_title", "y_title", "scale"})
        if common.kind not in HAS_AXES and (key := next((key for key in ["x", *texts] if getattr(section, key)), None)):
            raise document.error([*route, key], f"the axes of {common.kind} are fixed; it is for {', '.join(HAS_AXES)}")
        x = section.x and _x(document, [*route, "x"], section.x, common, workloads or WORKLOADS.values())
        figures.append(Figure(**vars(common), **texts, title=section.title or "", width=width, height=height, x=x))
    return tuple(figures)


def _declared(
    noun: str,
    kinds: Collection[str],
    sections: Sequence[TableSection],
    document: Document,
    workloads: Workloads,
    libraries: Collection[str],
) -> Iterator[DeclaredTable]:
    """Check the keys that figures and tables have in common."""
    names = set()
    for index, section in enumerate(sections):
        route: Route = [f"{noun}s", index]
        name, kind = section.name or f"{noun}{index + 1}", plain(section.kind)
        if kind not in kinds:
            raise document.error([*route, "kind"], unknown("kind", section.kind, kinds))
        if not re.fullmatch(r"\w[\w-]{0,80}", name, re.ASCII) or name.casefold() in names:
            raise document.error([*route, "name"], f"a {noun} needs a name of its own, of letters, digits, - and _")
        names.add(name.casefold())
        try:
            baseline = section.baseline and library_meant(section.baseline, libraries)
        except ValueError as error:
            raise document.error([*route, "baseline"], str(error)) from error
        chosen = {
            plain(key): _values(document, [*route, "filter", key], listed(value), workloads or WORKLOADS.values())
            for key, value in section.filter.items()
        }
        # A suite of the whole store, which has no workloads, may show anyone's libraries.
        for library in chosen.get("library", []) if workloads else []:
            try:
                libraries_meant(library, libraries)
            except ValueError as error:
                raise document.error([*route, "filter", "library"], str(error)) from error
        yield DeclaredTable(kind, name, chosen, baseline)


def _x(document: Document, route: Route, x: str, figure: DeclaredTable, workloads: Workloads) -> str:
    if figure.kind == "sweep":  # its options are those of the stored libraries
        return x
    wanted = figure.filter.get("workload")
    shown = [workload for workload in workloads if not wanted or workload.workload in wanted]
    # A figure is of one dtype.
    valid = [*(name for workload in shown for name in readers(workload) if name != "dtype"), "flops", "bytes", "case"]
    if plain(x) not in valid:
        raise document.error(route, unknown("axis", x, valid))
    return plain(x)


def _values(document: Document, route: Route, values: list[Any], workloads: Workloads) -> list[Any]:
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
