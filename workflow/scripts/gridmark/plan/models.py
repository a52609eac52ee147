"""Planning a model's case: where its files will be, and which steps make them."""

from dataclasses import replace

from gridmark.config.study import Study
from gridmark.plan.builds import Build
from gridmark.plan.model_checks import WeightFiles, check_models
from gridmark.prepare.forms import EXPORT
from gridmark.prepare.model_steps import conversion_step, export_step
from gridmark.prepare.steps import Step
from gridmark.store import Store
from gridmark.workloads import Case
from gridmark.workloads.model import Model

TRAINING_DTYPES = ("float32", "bfloat16")
_WEIGHT_FILES: WeightFiles = {}


def with_inspected_files(study: Study) -> Study:
    """Raise InputError for the first bad model."""
    _WEIGHT_FILES.update(check_models(study))
    return study


def with_folders(case: Case, build: Build, weight_files: WeightFiles = _WEIGHT_FILES) -> tuple[Case, Step | None]:
    """A model with its folders for this library, and the last step that fills them.

    Any other case, and a model that the library cannot read, comes back as it is and needs no step.
    """
    if not isinstance(case, Model) or not (form := _form_for(case, build)):
        return case, None
    export = export_step(case, weight_files.get(case.source, []))
    last = conversion_step(form, export)
    return replace(case, exported=str(export.folder.absolute()), converted=str(last.folder.absolute())), last


def with_stored_files(study: Study, store: Store) -> Study:
    """Where an ONNX file is absent, stand in the newest of its name in the store, so that figures need no file."""
    cases = {}
    for case, libraries in study.cases.items():
        if isinstance(case, Model) and case.is_file and not case.file:
            stored = [entry for entry in store.newest.values() if entry.case_id.startswith(f"{case.id} file=")]
            case = replace(case, file=max(stored).case_id.rpartition("=")[2]) if stored else case
        cases[case] = libraries
    return replace(study, cases=cases)


def _form_for(case: Model, build: Build) -> str | None:
    facts = build.library.facts
    form = facts.models.get(case.dtype) if build.has_method_for(case) else None
    is_trainable = facts.trains and not case.is_file and case.dtype in TRAINING_DTYPES
    if (case.phase == "training" and not is_trainable) or (case.is_file and form == EXPORT):
        return None
    return form
