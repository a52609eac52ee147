"""A suite file, checked and expanded into cases."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from gridmark.config.documents import Document, Route, Section, first_problem, shown
from gridmark.config.parameters import readers, required
from gridmark.config.settings import Names
from gridmark.config.spelling import column_name, plain, respelled
from gridmark.config.tables import read_table
from gridmark.errors import unknown
from gridmark.workloads import WORKLOADS, Case

# For each parameter, the values that multiply.
Axes = dict[str, list[Any]]


class BenchmarkSection(Section):
    """All other keys are parameters that its shapes share."""

    model_config = ConfigDict(extra="allow")

    workload: str
    libraries: Names
    shapes: Any
    where: dict[str, Any] | None = None


class SuiteSection(Section):
    baseline: str | None = None
    benchmarks: list[dict[str, Any]] = Field(min_length=1)


@dataclass(frozen=True)
class Benchmark:
    workload: type[Case]
    libraries: list[str]
    shared: Axes
    shapes: list[Axes]

    @property
    def size(self) -> int:
        """The number of cases, found without expanding them."""
        return prod(map(len, self.shared.values())) * sum(prod(map(len, each.values())) for each in self.shapes)

    def cases(self) -> Iterator[Case]:
        for shape in self.shapes:
            axes = self.shared | shape
            for values in product(*axes.values()):
                yield self.workload(**dict(zip(axes, values, strict=True)))


class Suite:
    def __init__(self, path: Path, libraries: Collection[str]) -> None:
        self.name = path.stem
        self.document = document = Document.read(path)
        self.known_libraries = libraries
        try:
            section = SuiteSection.model_validate(document.data)
        except ValidationError as error:
            raise document.error(*first_problem(error)) from error
        self.benchmarks = [self._benchmark(["benchmarks", i], each) for i, each in enumerate(section.benchmarks)]
        self.libraries = list(dict.fromkeys(name for each in self.benchmarks for name in each.libraries))
        self.baseline = section.baseline and respelled(section.baseline, libraries)
        if self.baseline is not None and self.baseline not in libraries:
            raise document.error(["baseline"], unknown("library", self.baseline, libraries))

    def _benchmark(self, route: Route, data: dict[str, Any]) -> Benchmark:
        error = self.document.error
        if (workload := WORKLOADS.get(plain(data.get("workload")))) is None and "workload" in data:
            raise error([*route, "workload"], unknown("workload", data["workload"], WORKLOADS))
        possible = [workload] if workload else WORKLOADS.values()
        parameters = [name for each in possible for name in readers(each)]
        for key in data:
            if key not in BenchmarkSection.model_fields and plain(key) not in parameters:
                keys = [*BenchmarkSection.model_fields, *parameters]
                raise error([*route, key], unknown("key", key, keys, workload.aliases if workload else {}))
        try:
            section = BenchmarkSection.model_validate(data)
        except ValidationError as invalid:
            within, problem = first_problem(invalid)
            raise error([*route, *within], problem) from invalid
        libraries = list(dict.fromkeys(respelled(name, self.known_libraries) for name in section.libraries))
        for index, name in enumerate(libraries):
            if name not in self.known_libraries:
                step = [index] if data["libraries"] == section.libraries else []
                raise error([*route, "libraries", *step], unknown("library", name, self.known_libraries))

        workload = WORKLOADS[plain(section.workload)]
        shared = self._axes(route, workload, section.model_extra or {})
        if isinstance(section.shapes, str):
            shapes = self._table(route, workload, section, shared)
        else:
            shapes = self._inline(route, workload, section, shared)
        for axes in shapes:
            if "cold" in (shared | axes).get("cache", []) and "throughput" in (shared | axes).get("mode", []):
                raise error(route, "a cold cache needs a wait after each call, so it cannot go with `mode: throughput`")
        return Benchmark(workload, libraries, shared, shapes)

    def _inline(self, route: Route, workload: type[Case], section: BenchmarkSection, shared: Axes) -> list[Axes]:
        if section.where is not None:
            raise self.document.error([*route, "where"], "`where` selects rows of a table, and `shapes` is not one")
        listed = [section.shapes] if isinstance(section.shapes, dict) else section.shapes
        if not (listed and isinstance(listed, list) and all(isinstance(each, dict) for each in listed)):
            example = ", ".join(f"{name}: 64" for name in required(workload))
            raise self.document.error([*route, "shapes"], f"expected a CSV file, or a list such as [{{{example}}}]")
        shapes = []
        for index, shape in enumerate(listed):
            shapes.append(self._axes([*route, "shapes", index], workload, shape))
            if problem := _gap_or_overlap(workload, shared, shapes[-1]):
                raise self.document.error([*route, "shapes", index], problem)
        return shapes

    def _table(self, route: Route, workload: type[Case], section: BenchmarkSection, shared: Axes) -> list[Axes]:
        error = self.document.error
        path = self.document.folder / Path(section.shapes).expanduser()
        if not path.is_file():
            neighbours = sorted(each.name for each in path.parent.glob("*.csv"))
            raise error([*route, "shapes"], f"in {shown(path.parent)}: {unknown('table', path.name, neighbours)}")
        where = {column_name(name): _listed(value) for name, value in (section.where or {}).items()}
        table = read_table(path, workload, list(where))
        if problem := _gap_or_overlap(workload, shared, table.columns):
            raise error([*route, "shapes"], f"in the header of {table.name} ({', '.join(table.columns)}), {problem}")
        for name, values in where.items():
            if name not in table.columns:
                raise error([*route, "where", name], f"in {table.name}: {unknown('column', name, table.columns)}")
            if name not in table.parameters:
                present = {plain(label) for label in table.labels(name)}
                for value in values:
                    if plain(value) not in present:
                        problem = unknown(name, value, table.labels(name))
                        raise error([*route, "where", name], f"in {table.name}: {problem}")
        where |= self._axes(
            [*route, "where"], workload, {name: where[name] for name in where if name in table.parameters}
        )
        if not (shapes := [{name: [value] for name, value in each.items()} for each in table.shapes(where)]):
            raise error([*route, "where"], f"no row of {table.name} matches")
        return shapes

    def _axes(self, route: Route, workload: type[Case], given: Mapping[str, Any]) -> Axes:
        read, axes = readers(workload), {}
        for key, values in given.items():
            if (name := plain(key)) not in read:
                raise self.document.error([*route, str(key)], unknown("key", key, read, workload.aliases))
            if name in axes:
                raise self.document.error([*route, key], f"{name!r} is given twice")
            try:
                axes[name] = list(dict.fromkeys(map(read[name], _listed(values))))
            except ValueError as error:
                raise self.document.error([*route, key], str(error)) from error
            if not axes[name]:
                raise self.document.error([*route, key], "the list is empty")
        return axes


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _gap_or_overlap(workload: type[Case], shared: Axes, own: Collection[str]) -> str | None:
    for name in required(workload):
        if name not in shared and name not in own:
            return f"{name!r} is missing"
    return next((f"{name!r} is also set for the whole benchmark; keep one" for name in shared if name in own), None)
