"""From the user's configuration and suites to studies. All bad input is found here, before any job."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gridmark.base.errors import InputError, unknown
from gridmark.base.spelling import plain
from gridmark.config.documents import Document
from gridmark.config.names import device_requests, library_named, library_names, selected_libraries, suite_files
from gridmark.config.settings import Configuration
from gridmark.config.study import Effort, Study
from gridmark.config.suites import Benchmark, Suite
from gridmark.home import HOME
from gridmark.libraries import built_in_libraries
from gridmark.workloads import Case

__all__ = ["Configuration", "check_keys", "load_case", "load_pair", "load_studies", "whole_store"]

# Cases times libraries times devices. Planning this many takes about a gigabyte.
LARGEST_MATRIX = 1_000_000


def load_suites(config: Configuration) -> list[Suite]:
    known = library_names(config)
    suites = [Suite(path.stem, Document.read(path), known, config) for path in suite_files(config)]
    config.refuse_others(but=[name for suite in suites for name in suite.settings])
    if selected := config.settings.workload:
        present = sorted({each.workload.workload for suite in suites for each in suite.benchmarks if each.size})
        if stranger := next((name for name in selected if plain(name) not in present), None):
            raise config.error(["workload"], f"in the suite: {unknown('workload', stranger, present)}")
    return suites


def check_keys(config: Configuration) -> None:
    """For a command that needs no suite. A key that is not gridmark's may still be a suite's setting."""
    if config.others:
        load_suites(config)


def load_studies(config: Configuration, measuring: bool = True) -> list[Study]:
    """One for each suite. Without `measuring` they ask for no device and no library, so none need be present."""
    suites = load_suites(config)
    in_suites = list(dict.fromkeys(name for suite in suites for name in suite.libraries))
    for name in selected_libraries(config) or []:
        if name not in in_suites and name not in config.settings.libraries:
            files = " and ".join(suite.document.name for suite in suites)
            raise config.error(["library"], f"{name!r} is not among the libraries of {files}: {', '.join(in_suites)}")
    lineups = {suite: _lineups(config, suite) for suite in suites}
    return [
        _study(config, suite, lineups[suite], measuring) for suite in suites if any(lineups[suite]) or suite.whole_store
    ]


def whole_store() -> Study:
    """Whatever the working folder's configuration may be."""
    config = Configuration(standard=False)
    return _study(config, _built_in("stored", config), [], measuring=False)


def load_case(config: Configuration, text: str) -> Study:
    """One case, written as a suite's benchmark is, on the selected libraries."""
    if not (libraries := selected_libraries(config)):
        raise InputError("--case needs a library, as in `--config library=mkl`")
    config.refuse_others(but=[])
    given = Document.parse("--case", text.encode(), Path.cwd())
    document = Document("--case", {"benchmarks": [given.data | {"libraries": libraries}]}, given.folder)
    return _study(config, Suite("case", document, library_names(config), config), [tuple(libraries)], measuring=True)


def load_pair(config: Configuration, old: str, new: str) -> Study:
    """All the cases of the suites on these two libraries, whichever libraries the suites name."""
    suites = load_suites(config)
    both = tuple(dict.fromkeys([old, new]))
    studies = [
        _study(config, suite, [both * _is_selected(config, each) for each in suite.benchmarks], True)
        for suite in suites
    ]
    kinds = _kinds((case, study.only_on.get(case)) for study in studies for case in study.cases)
    return replace(
        studies[0],
        cases={case: both for study in studies for case, names in study.cases.items() if names},
        only_on=kinds,
        libraries={name: library_named(config, name) for name in both},
    )


def _lineups(config: Configuration, suite: Suite) -> list[tuple[str, ...]]:
    """Each benchmark's libraries. One of the user's own that is selected, but not in the suite, joins them all."""
    selected = selected_libraries(config) or suite.libraries
    guests = [name for name in config.settings.libraries if name not in suite.libraries]
    return [
        tuple(name for name in selected if name in each.libraries or name in guests)
        if _is_selected(config, each)
        else ()
        for each in suite.benchmarks
    ]


def _is_selected(config: Configuration, benchmark: Benchmark) -> bool:
    return not config.settings.workload or benchmark.workload.workload in map(plain, config.settings.workload)


def _study(config: Configuration, suite: Suite, lineups: list[tuple[str, ...]], measuring: bool) -> Study:
    settings, devices = config.settings, device_requests(config)
    selected = dict.fromkeys(name for names in lineups for name in names)
    size = sum(each.size * max(1, len(names)) for each, names in zip(suite.benchmarks, lineups, strict=True))
    if (size := size * len(devices)) > LARGEST_MATRIX:
        problem = f"the matrix has {size:,} cases, counting each library and device; the limit is {LARGEST_MATRIX:,}"
        raise suite.document.error(["benchmarks"], problem)
    cases: dict[Case, tuple[str, ...]] = {}
    wishes: list[tuple[Case, str | None]] = []
    for benchmark, names in zip(suite.benchmarks, lineups, strict=True):
        for case in benchmark.cases():
            cases[case] = tuple(dict.fromkeys(cases[case] + names)) if case in cases else names
            wishes.append((case, benchmark.only_on))
    peak = _built_in("peak", config)

    return Study(
        suite=suite.name,
        baseline=suite.baseline,
        cases=cases,
        only_on=_kinds(wishes) if any(each.only_on for each in suite.benchmarks) else {},
        peak_cases=frozenset(case for each in peak.benchmarks for case in each.cases()),
        libraries={name: library_named(config, name) for name in selected} if measuring else {},
        devices=devices if measuring else (),
        effort=Effort(settings.precision, settings.budget, settings.timeout),
        remeasure=settings.remeasure,
        figures=suite.figures,
        whole_store=suite.whole_store,
    )


def _built_in(name: str, config: Configuration) -> Suite:
    return Suite(name, Document.read(HOME / f"config/suites/{name}.yaml"), built_in_libraries(), config)


def _kinds(wishes: Iterable[tuple[Case, str | None]]) -> dict[Case, str]:
    """The cases that are only ever asked for on one kind of device."""
    kinds: dict[Case, str | None] = {}
    for case, kind in wishes:
        kinds[case] = kind if kinds.get(case, kind) == kind else None
    return {case: kind for case, kind in kinds.items() if kind}
