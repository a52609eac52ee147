"""Checking a study's models before any job. Only a worker can list the packages' names or read an ONNX file."""

import sys
from collections.abc import Iterable
from functools import cache, partial

from gridmark.base.errors import InputError, nearest, unknown
from gridmark.config.study import Study
from gridmark.machine import host
from gridmark.models import OWN, PACKAGED_DIMENSIONS
from gridmark.plan.models import with_inspected_files
from gridmark.plan.probes import Answer, Probe, ask, calling
from gridmark.workloads.model import Model


def check_models(study: Study) -> None:
    """Raise InputError for the first bad model. If a package is missing, the model's export reports that later."""
    catalogue = cache(partial(_catalogue, study.effort.timeout))
    for case, libraries in with_inspected_files(study).cases.items():
        if isinstance(case, Model) and not case.is_file and libraries and study.libraries:
            problem = _own_model_problem(case) if case.model in OWN else _packaged_model_problem(case, catalogue())
            if problem:
                raise InputError(f"suite {study.suite}: model {case.model}: {problem}")


def _catalogue(timeout: float) -> Answer:
    request = calling("gridmark.models.packaged:catalogue")
    return ask([Probe(sys.executable, request, {}, host.usable_cpus())], timeout)[0]


def _own_model_problem(case: Model) -> str | None:
    if case.pretrained:
        return "it is gridmark's own implementation, and has no pretrained weights"
    return _dimension_problem(case, OWN[case.model].dimensions)


def _packaged_model_problem(case: Model, catalogue: Answer) -> str | None:
    if catalogue.status != "ok":
        return None if catalogue.status == "unavailable" else catalogue.reason
    if case.model in catalogue.result:
        return _dimension_problem(case, PACKAGED_DIMENSIONS)
    return (
        f"unknown; the nearest is {nearest(case.model, [*OWN, *catalogue.result])!r}. A model is a name of torchvision "
        f"or timm, a file that ends in .onnx, or one of {', '.join(OWN)}"
    )


def _dimension_problem(case: Model, valid: Iterable[str]) -> str | None:
    return next((unknown("dimension", name, valid) for name in case.lengths if name not in valid), None)
