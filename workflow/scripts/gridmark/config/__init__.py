"""From the user's configuration and suites to studies. All bad input is found here, before any job."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gridmark.base.errors import InputError, unknown
from gridmark.base.spelling import plain
from gridmark.config.documents import Document
from gridmark.config.names import (
    device_requests,
    library_named,
    library_names,
    selected_libraries,
    suite_files,
    user_libraries,
)
from gridmark.config.settings import Configuration
from gridmark.config.study import Effort, Study
from gridmark.config.suites import LARGEST_MATRIX, Benchmark, Suite
from gridmark.home import HOME
from gridmark.libraries import built_in_libraries
from gridmark.workloads import Case

__all__ = ["Configuration", "check_keys", "load_case", "load_pair", "load_studies", "whole_store"]


def load_suites(config: Configuration) -> list[Suite]:
    known = library_names(config)
    suites = [Suite(path.stem, Document.read(path), known, config) for path in suite_files(config)]
    config.refuse_others(but=[name for suite in suites for name in suite.settings])
    if selected := config.settings.workload:
        present = sorted(
            {benchmark.workload.workload for suite in suites for benchmark in suite.benchmarks if benchmark.size}
        )
        if absent := next((name for name in selected if plain(name) not in present), None):
            raise config.error(["workload"], f"in the suite: {unknown('workload', absent, present)}")
    return suites


def check_keys(config: Configuration) -> None:
    """Refuse unknown keys, for a command that needs no suite. The suites are loaded if a key may be their setting."""
    if config.others:
        load_suites(config)


def load_studies(config: Configuration, measuring: bool = True) -> list[Study]:
    """One study for each suite. Without `measuring` it has no devices or libraries, so none need be installed."""
    suites = load_suites(config)
    in_suites = list(dict.fromkeys(name for suite in suites for name in suite.libraries))
    defined = user_libraries(config)
    for name in selected_libraries(config) or []:
        if name not in in_suites and name not in defined:
            files = " and ".join(suite.document.name for suite in suites)
            raise config.error(["library"], f"{name!r} is not among the libraries of {files}: {', '.join(in_suites)}")
    libraries = {suite: _libraries_by_benchmark(config, suite) for suite in suites}
    chosen = [suite for suite in suites if any(libraries[suite]) or suite.whole_store]
    return [_study(config, suite, libraries[suite], measuring) for suite in chosen]


def whole_store() -> Study:
    """The study of every stored case. It ignores the working folder's configuration."""
    config = Configuration(standard=False)
    return _study(config, _built_in("stored", config), [], measuring=False)


def load_case(config: Configuration, text: str) -> Study:
    """One case, written as a suite's benchmark is, on the selected libraries."""
    if not (libraries := selected_libraries(config)):
        raise InputError("--case needs a library, as in `--config library=mkl`")
    config.refuse_others(but=[])
    given = Document.parse("--case", text, Path.cwd())
    document = Document("--case", {"benchmarks": [given.data | {"libraries": libraries}]}, given.folder)
    return _study(config, Suite("case", document, library_names(config), config), [tuple(libraries)], measuring=True)


def load_pair(config: Configuration, old: str, new: str) -> Study:
    """All the cases of the suites on these two libraries, whichever libraries the suites name."""
    suites = load_suites(config)
    both = tuple(dict.fromkeys([old, new]))
    studies = [
        _study(config, suite, [both if _is_selected(config, benchmark) else () for benchmark in suite.benchmarks], True)
        for suite in suites
    ]
    kinds = _device_kinds((case, study.only_on.get(case)) for study in studies for case in study.cases)
    return replace(
        studies[0],
        cases={case: both for study in studies for case, names in study.cases.items() if names},
        only_on=kinds,
        libraries={name: library_named(config, name) for name in both},
    )


def _libraries_by_benchmark(config: Configuration, suite: Suite) -> list[tuple[str, ...]]:
    """The libraries to run for each benchmark. A selected user library that the suite does not name is added to all."""
    selected = selected_libraries(config) or suite.libraries
    added = set(user_libraries(config)) - set(suite.libraries)
    return [
        tuple(name for name in selected if name in benchmark.libraries or name in added)
        if _is_selected(config, benchmark)
        else ()
        for benchmark in suite.benchmarks
    ]


def _is_selected(config: Configuration, benchmark: Benchmark) -> bool:
    return not config.settings.workload or benchmark.workload.workload in map(plain, config.settings.workload)


def _study(config: Configuration, suite: Suite, libraries: list[tuple[str, ...]], measuring: bool) -> Study:
    settings, devices = config.settings, device_requests(config)
    selected = dict.fromkeys(name for names in libraries for name in names)
    size = sum(
        benchmark.size * max(1, len(names)) for benchmark, names in zip(suite.benchmarks, libraries, strict=True)
    )
    if (size := size * len(devices)) > LARGEST_MATRIX:
        problem = f"the matrix has {size:,} cases, counting each library and device; the limit is {LARGEST_MATRIX:,}"
        raise suite.document.error(["benchmarks"], problem)
    cases: dict[Case, tuple[str, ...]] = {}
    requests: list[tuple[Case, str | None]] = []
    for benchmark, names in zip(suite.benchmarks, libraries, strict=True):
        for case in benchmark.cases():
            cases[case] = tuple(dict.fromkeys(cases[case] + names)) if case in cases else names
            requests.append((case, benchmark.only_on))
    peak = _built_in("peak", config)

    return Study(
        suite=suite.name,
        baseline=suite.baseline,
        cases=cases,
        only_on=_device_kinds(requests) if any(benchmark.only_on for benchmark in suite.benchmarks) else {},
        peak_cases=frozenset(case for benchmark in peak.benchmarks for case in benchmark.cases()),
        libraries={name: library_named(config, name) for name in selected} if measuring else {},
        devices=devices if measuring else (),
        effort=Effort(settings.precision, settings.budget, settings.timeout),
        remeasure=settings.remeasure,
        figures=suite.figures,
        tables=suite.tables,
        display=suite.display,
        whole_store=suite.whole_store,
    )


def _built_in(name: str, config: Configuration) -> Suite:
    return Suite(name, Document.read(HOME / f"config/suites/{name}.yaml"), built_in_libraries(), config)


def _device_kinds(requests: Iterable[tuple[Case, str | None]]) -> dict[Case, str]:
    """The kind of device for each case that all of its benchmarks restrict to the same kind."""
    kinds: dict[Case, str | None] = {}
    for case, kind in requests:
        kinds[case] = kind if kinds.get(case, kind) == kind else None
    return {case: kind for case, kind in kinds.items() if kind}
