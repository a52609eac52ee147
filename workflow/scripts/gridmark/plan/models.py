"""Planning a model's case: what its files hold, where its forms will be, and which steps make them."""

from collections.abc import Mapping
from dataclasses import replace

from gridmark.base.errors import InputError
from gridmark.config.study import Study
from gridmark.plan.builds import Build
from gridmark.plan.model_files import Inspector, stored_cases
from gridmark.plan.workload_files import with_cases
from gridmark.prepare.forms import EXPORT, ONNX
from gridmark.prepare.model_steps import conversion_step, export_step
from gridmark.prepare.steps import Step
from gridmark.store import Store
from gridmark.workloads import Case
from gridmark.workloads.model import Model

TRAINING_DTYPES = ("float32", "bfloat16")


def with_inspected_files(study: Study) -> Study:
    """Give the ONNX files that are to be measured their real precision and batch. Raises for the first bad one."""
    inspector, cases = Inspector(study.effort.timeout), {}
    for case in _files(study):
        try:
            if study.libraries and study.cases[case]:
                cases[case] = inspector.inspected(case)
        except ValueError as error:
            raise InputError(f"suite {study.suite}: model {case.model}: {error}") from error
    return _replaced(study, cases)


def with_stored_files(study: Study, store: Store) -> Study:
    """The same for all ONNX files. For one that is absent, a stored case stands in, so figures need no file."""
    inspector, cases, absent = Inspector(study.effort.timeout), {}, []
    for case in _files(study):
        try:
            cases[case] = inspector.inspected(case)
        except ValueError:
            absent.append(case)
    return _replaced(study, cases | stored_cases(absent, {case.id for case in cases.values()}, store))


def with_folders(case: Case, build: Build) -> tuple[Case, Step | None]:
    """A model with its folders for this library, and the last step that fills them.

    Any other case, and a model that the library cannot read, comes back as it is and needs no step.
    """
    if not isinstance(case, Model) or not (form := _form_for(case, build)):
        return case, None
    export = export_step(case)
    last = conversion_step(form, export)
    return replace(case, exported=str(export.folder.absolute()), converted=str(last.folder.absolute())), last


def _files(study: Study) -> list[Model]:
    """Those that are to be measured come first."""
    files = (case for case in study.cases if isinstance(case, Model) and case.is_file)
    return sorted(files, key=lambda case: not study.cases[case])


def _replaced(study: Study, cases: Mapping[Model, Model]) -> Study:
    """Cases that turn out to be the same, such as a quantised file in two dtypes, become one."""
    first: dict[str, Model] = {}
    replacements = {old: cases.get(old, old) for old in _files(study)}
    return with_cases(study, {old: first.setdefault(new.id, new) for old, new in replacements.items()})


def _form_for(case: Model, build: Build) -> str | None:
    facts = build.library.facts
    form = facts.models.get("float32" if case.is_as_saved else case.dtype) if build.has_method_for(case) else None
    is_trainable = facts.trains and not case.is_file and case.dtype in TRAINING_DTYPES
    if (case.phase == "training" and not is_trainable) or (case.is_file and form == EXPORT):
        return None
    return None if case.is_as_saved and form != ONNX else form
