"""Planning the cases of a user's workload file: a worker runs the file once for each, and the answer is cached."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gridmark.base.digests import digest
from gridmark.base.errors import InputError
from gridmark.config.documents import shown
from gridmark.config.study import Study
from gridmark.home import PACKAGE
from gridmark.machine import host
from gridmark.plan.contents import contents_digest
from gridmark.plan.probes import Answer, Probe, ask
from gridmark.store import Store
from gridmark.workloads import Case, FileCase
from gridmark.workloads.files import file_case_with_id

# Our own code that an answer depends on, besides the worker's.
DESCRIBING_CODE = [str(PACKAGE / f"workloads/{name}.py") for name in ("expectations", "functions", "signatures")]


def with_described_cases(study: Study) -> Study:
    """Give the cases that are to be measured their operands and digests. Raises if a file does not work."""
    cases = [case for case, names in study.cases.items() if isinstance(case, FileCase) and names and study.libraries]
    return with_cases(study, dict(zip(cases, described(cases, study.effort.timeout), strict=True)))


def described(cases: list[FileCase], timeout: float) -> list[FileCase]:
    blanks = [replace(case, code="", imports="", operands="") for case in cases]
    for case in blanks:
        if not Path(case.source).is_file():
            raise InputError(f"there is no workload file {shown(Path(case.source))}")
    requests = [{"operation": "describe_workload", "case": case.message} for case in blanks]
    probes = [
        Probe(sys.executable, request, {}, host.usable_cpus(), [case.source, *DESCRIBING_CODE], name=case.stem)
        for case, request in zip(blanks, requests, strict=True)
    ]
    return list(map(_with_answer, blanks, ask(probes, timeout)))


def with_stored_cases(study: Study, store: Store) -> Study:
    """For a case that is not measured, stand in the newest stored one with its parameters. So figures need no file."""
    unknown = [case for case in study.cases if isinstance(case, FileCase) and not case.code]
    ids = dict.fromkeys(entry.case_id for entry in sorted(store.newest.values(), reverse=True)) if unknown else {}
    stored = [case for case in map(file_case_with_id, ids) if case]
    chosen: dict[FileCase, FileCase] = {}
    # A case that leaves a parameter to its default must not take the result of one that sets it.
    for case in sorted(unknown, key=lambda case: -len(case.arguments)):
        matches = [old for old in stored if _agrees(old, case)]
        chosen[case] = min(matches, key=lambda old: old in chosen.values(), default=case)
    return with_cases(study, chosen)


def _agrees(stored: FileCase, case: FileCase) -> bool:
    """On the names that both have. Without the file, defaults are unknown and a table's labels pass as parameters."""
    old, new = stored.record, case.record
    return all(old[name] == new[name] for name in (old.keys() & new.keys()) - {"code", "operands"})


def _with_answer(case: FileCase, answer: Answer) -> FileCase:
    source = Path(case.source)
    if answer.status != "ok":
        settings = case.id.removeprefix(case.workload).strip()
        raise InputError(f"{shown(source)}{f', with {settings}' if settings else ''}: {answer.reason}")
    files = [file for file in answer.files if not Path(file).is_relative_to(PACKAGE)]
    own = {file for file in files if Path(file).is_relative_to(source.parent) and not _is_installed(file, answer)}
    code = digest(contents_digest({*own, case.source}, answer.prefix))[:8]
    imports = digest(contents_digest(set(files) - own, answer.prefix), answer.set_variables)
    return replace(case, code=code, imports=imports, operands=answer.result)


def _is_installed(file: str, answer: Answer) -> bool:
    """An environment may lie in the workload's folder."""
    return Path(file).is_relative_to(Path(answer.prefix) / "lib")


def with_cases[C: Case](study: Study, replacements: Mapping[C, C]) -> Study:
    if not replacements:
        return study
    new: dict[Case, Case] = dict(replacements.items())
    cases: dict[Case, tuple[str, ...]] = {}
    for old, names in study.cases.items():
        case = new.get(old, old)
        cases[case] = tuple(dict.fromkeys([*cases.get(case, ()), *names]))
    return replace(study, cases=cases, only_on={new.get(case, case): kind for case, kind in study.only_on.items()})
