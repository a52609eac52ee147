"""A suite file, checked and expanded into cases."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, ValidationError

from gridmark.base.errors import InputError, unknown
from gridmark.base.spelling import column_name, plain
from gridmark.base.variants import libraries_meant, library_meant
from gridmark.config.axes import Axes, AxisReader, setting_in, with_ties_resolved
from gridmark.config.display import DisplaySection, display_of
from gridmark.config.documents import Document, Route, Section, first_problem, shown
from gridmark.config.figures import FigureSection, TableSection, figures_of, tables_of
from gridmark.config.models import with_file
from gridmark.config.parameters import field_names, readers, required
from gridmark.config.settings import Configuration, Names, Settings
from gridmark.config.tables import read_table
from gridmark.config.values import listed
from gridmark.config.workload_files import names_a_file, workload_in
from gridmark.home import HOME
from gridmark.libraries import built_in_libraries
from gridmark.workloads import WORKLOADS, Case

# Cases times libraries times devices. Planning this many takes about a gigabyte.
LARGEST_MATRIX = 1_000_000


class BenchmarkSection(Section):
    """All other keys are parameters that its shapes share."""

    model_config = ConfigDict(extra="allow")

    workload: str
    libraries: Names
    shapes: Any = [{}]  # noqa: RUF012
    where: dict[str, Any] | None = None
    ignore_columns: Annotated[list[str], BeforeValidator(listed, list[str] | str)] = []  # noqa: RUF012
    only_on: Literal["cpu", "gpu"] | None = None


class SuiteSection(Section):
    baseline: str | None = None
    settings: dict[str, Any] = {}  # noqa: RUF012
    benchmarks: list[dict[str, Any]] = []  # noqa: RUF012
    figures: list[FigureSection] = []  # noqa: RUF012
    tables: list[TableSection] = []  # noqa: RUF012
    display: DisplaySection = DisplaySection()
    whole_store: bool = False


@dataclass(frozen=True)
class Benchmark:
    workload: type[Case]
    libraries: list[str]
    shared: Axes
    shapes: list[Axes]
    only_on: str | None
    place: str  # its file and line, for error messages
    folder: Path

    @property
    def size(self) -> int:
        """The number of cases, found without expanding them."""
        return prod(map(len, self.shared.values())) * sum(prod(map(len, shape.values())) for shape in self.shapes)

    def cases(self) -> Iterator[Case]:
        names = field_names(self.workload)
        for shape in self.shapes:
            axes = {**self.shared, **shape}
            for values in product(*axes.values()):
                try:
                    parameters = with_ties_resolved(self.workload, dict(zip(axes, values, strict=True)))
                    yield with_file(self.workload(**{names[key]: parameters[key] for key in parameters}), self.folder)
                except ValueError as error:
                    raise InputError(f"{self.place}: {error}") from error


class Suite:
    def __init__(self, name: str, document: Document, libraries: Collection[str], config: Configuration) -> None:
        self.name, self.document = name, document
        self.known_libraries = libraries
        try:
            section = SuiteSection.model_validate(document.data)
        except ValidationError as error:
            raise document.error(*first_problem(error)) from error
        if not (section.benchmarks or section.whole_store):
            raise document.error(["benchmarks"], "expected a list with at least one benchmark")
        self.settings, self.whole_store = section.settings, section.whole_store
        for name in self.settings:
            # Snakemake's --config takes no shorter name.
            if name in Settings.model_fields or len(name) < 2 or not name.isidentifier():
                problem = "a setting needs a name of two or more letters, digits or _ that gridmark does not use"
                raise document.error(["settings", name], problem)
        self.reader = AxisReader(document, self.settings, config)
        self._labels: dict[str, list[str]] = {}
        self._size = 0
        self.benchmarks = [self._benchmark(["benchmarks", i], data) for i, data in enumerate(section.benchmarks)]
        # A setting may select rows that only some of the tables have.
        for given, labels in self._labels.items():
            if unmatched := _unmatched(listed(self.reader.resolved([], given)), labels):
                raise self.reader.error([], given, unknown("value", unmatched[0], labels))
        self.libraries = list(dict.fromkeys(name for benchmark in self.benchmarks for name in benchmark.libraries))
        usual = "reference" if "reference" in self.libraries else None
        self.baseline = usual if section.baseline is None else self._baseline(section.baseline)
        workloads = [] if self.whole_store else list(dict.fromkeys(benchmark.workload for benchmark in self.benchmarks))
        self.figures = figures_of(section.figures, document, workloads, libraries)
        self.tables = tables_of(section.tables, document, workloads, libraries)
        shapes = [shape for benchmark in self.benchmarks for shape in [benchmark.shared, *benchmark.shapes]]
        self.display = display_of(section.display, document, *(([], []) if self.whole_store else (libraries, shapes)))

    def _baseline(self, name: str) -> str:
        """A built-in suite cannot know that the user sweeps its baseline, so it takes the first variant."""
        try:
            if name in built_in_libraries() and self.document.folder == HOME / "config/suites":
                return libraries_meant(name, self.known_libraries)[0]
            return library_meant(name, self.known_libraries)
        except ValueError as error:
            raise self.document.error(["baseline"], str(error)) from error

    def _benchmark(self, route: Route, data: dict[str, Any]) -> Benchmark:
        error = self.document.error
        workload = self._workload(route, data) if "workload" in data else None
        possible = [workload] if workload else WORKLOADS.values()
        parameters = [name for candidate in possible for name in readers(candidate)]
        for key in data:
            if key not in BenchmarkSection.model_fields and plain(key) not in parameters:
                keys = [*BenchmarkSection.model_fields, *parameters]
                raise error([*route, key], unknown("key", key, keys, workload.aliases if workload else {}))
        try:
            section = BenchmarkSection.model_validate(data)
        except ValidationError as invalid:
            within, problem = first_problem(invalid)
            raise error([*route, *within], problem) from invalid
        libraries: list[str] = []
        for index, name in enumerate(section.libraries):
            try:
                libraries = list(dict.fromkeys([*libraries, *libraries_meant(name, self.known_libraries)]))
            except ValueError as unmatched:
                step = [index] if data["libraries"] == section.libraries else []
                raise error([*route, "libraries", *step], str(unmatched)) from unmatched

        assert workload
        shared = self.reader.axes(route, workload, section.model_extra or {})
        if isinstance(section.shapes, str):
            shapes = self._table(route, workload, section, shared)
        else:
            shapes = self._inline(route, workload, section, shared)
        return Benchmark(
            workload, libraries, shared, shapes, section.only_on, self.document.place(route), self.document.folder
        )

    def _workload(self, route: Route, data: dict[str, Any]) -> type[Case]:
        name, folder = data["workload"], self.document.folder
        try:
            if names_a_file(name):
                return workload_in(name, data, folder)
            if plain(name) not in WORKLOADS:
                raise ValueError(f"{unknown('workload', name, WORKLOADS)}; your own is a path that ends in .py")
        except ValueError as error:
            raise self.document.error([*route, "workload"], str(error)) from error
        return WORKLOADS[plain(name)]

    def _inline(self, route: Route, workload: type[Case], section: BenchmarkSection, shared: Axes) -> list[Axes]:
        if section.where is not None:
            raise self.document.error([*route, "where"], "`where` selects rows of a table, and `shapes` is not one")
        given = [section.shapes] if isinstance(section.shapes, dict) else section.shapes
        if not (given and isinstance(given, list) and all(isinstance(shape, dict) for shape in given)):
            example = ", ".join(f"{name}: 64" for name in required(workload))
            raise self.document.error([*route, "shapes"], f"expected a CSV file, or a list such as [{{{example}}}]")
        shapes = []
        for index, shape in enumerate(given):
            shapes.append(self._counted(route, shared, self.reader.axes([*route, "shapes", index], workload, shape)))
            if problem := _gap_or_overlap(workload, shared, shapes[-1]):
                within: Route = ["shapes", index] if "shapes" in section.model_fields_set else []
                raise self.document.error([*route, *within], problem)
        return shapes

    def _table(self, route: Route, workload: type[Case], section: BenchmarkSection, shared: Axes) -> list[Axes]:
        error = self.document.error
        path = self.document.folder / Path(section.shapes).expanduser()
        if not path.is_file():
            neighbours = sorted(file.name for file in path.parent.glob("*.csv"))
            raise error([*route, "shapes"], f"in {shown(path.parent)}: {unknown('table', path.name, neighbours)}")
        where: dict[str, Any] = {
            column_name(name): listed(self.reader.resolved([*route, "where", name], value))
            for name, value in (section.where or {}).items()
        }
        if blank := next((name for name, values in where.items() if None in values), None):
            raise error([*route, "where", blank], "expected a value; write '' for an empty cell, or 'null' in quotes")
        table = read_table(path, workload, [*where, *map(column_name, section.ignore_columns)])
        if problem := _gap_or_overlap(workload, shared, table.columns):
            raise error([*route, "shapes"], f"in the header of {table.name} ({', '.join(table.columns)}), {problem}")
        by_setting = {column_name(name): value for name, value in (section.where or {}).items() if setting_in(value)}
        for name, values in where.items():
            if name not in table.columns:
                raise error([*route, "where", name], f"in {table.name}: {unknown('column', name, table.columns)}")
            if name in table.parameters:
                continue
            if name in by_setting:
                self._labels.setdefault(by_setting[name], []).extend(table.labels(name))
            elif unmatched := _unmatched(values, table.labels(name)):
                raise error(
                    [*route, "where", name], f"in {table.name}: {unknown(name, unmatched[0], table.labels(name))}"
                )
        where |= self.reader.axes(
            [*route, "where"], workload, {name: where[name] for name in where if name in table.parameters}
        )
        shapes: list[Axes] = [self._counted(route, shared, shape) for shape in table.shapes(where)]
        if not shapes and not by_setting:
            raise error([*route, "where"], f"no row of {table.name} matches")
        return shapes

    def _counted(self, route: Route, shared: Axes, shape: Axes) -> Axes:
        """Refuse too large a suite as soon as it shows, since reading the rest could take minutes."""
        self._size += prod(map(len, shared.values())) * prod(map(len, shape.values()))
        if self._size > LARGEST_MATRIX:
            problem = f"up to here the suite has {self._size:,} cases; the limit is {LARGEST_MATRIX:,}"
            raise self.document.error(route, problem)
        return shape


def _unmatched(values: list[Any], labels: list[str]) -> list[Any]:
    """The values that match none of a column's labels."""
    present = set(map(plain, labels))
    return [value for value in values if plain(value) not in present]


def _gap_or_overlap(workload: type[Case], shared: Axes, in_shape: Collection[str]) -> str | None:
    """The message for a parameter that is missing, or that both the benchmark and a shape set."""
    for name in required(workload):
        if name not in shared and name not in in_shape:
            return f"{name!r} is missing"
    return next(
        (f"{name!r} is also set for the whole benchmark; keep one" for name in shared if name in in_shape), None
    )
