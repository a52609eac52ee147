"""Checking a study's models before any job. Only a worker can list the packages' names or read an ONNX file."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gridmark.base.errors import InputError, nearest, unknown
from gridmark.config.study import Study
from gridmark.machine import host
from gridmark.models import OWN, PACKAGED_DIMENSIONS
from gridmark.plan.probes import Answer, Probe, ask, calling
from gridmark.workloads.model import Model

# By the path of an ONNX file: the files beside it that hold its weights.
type WeightFiles = dict[str, list[str]]


def check_models(study: Study) -> WeightFiles:
    """Raise InputError for the first bad model. If a package is missing, the model's export reports that later."""
    answers: dict[str, Answer] = {}  # by the path of an ONNX file; the catalogue of names is under ""
    for case, libraries in study.cases.items():
        if not (isinstance(case, Model) and libraries and study.libraries):
            continue
        if case.is_file and not case.file:
            raise InputError(f"suite {study.suite}: there is no model at {case.source}")
        if case.model in OWN:
            problem = _own_model_problem(case)
        else:
            if case.source not in answers:
                answers[case.source] = _inspect(case.source, study.effort.timeout)
            problem = _inspected_model_problem(case, answers[case.source])
        if problem:
            raise InputError(f"suite {study.suite}: model {case.model}: {problem}")
    return {source: answer.result["weights"] for source, answer in answers.items() if source and answer.result}


def _inspect(source: str, timeout: float) -> Answer:
    if source:
        request, files = calling("gridmark.prepare.converters.onnx_file:inspect", source), [source]
    else:
        request, files = calling("gridmark.models.packaged:catalogue"), []
    return ask([Probe(sys.executable, request, {}, host.usable_cpus(), files)], timeout)[0]


def _own_model_problem(case: Model) -> str | None:
    if case.pretrained:
        return "it is gridmark's own implementation, and has no pretrained weights"
    return _dimension_problem(case, OWN[case.model].dimensions)


def _inspected_model_problem(case: Model, answer: Answer) -> str | None:
    if answer.status == "unavailable":
        return None
    if answer.status != "ok":
        return f"it cannot be read as ONNX ({answer.reason})" if case.is_file else answer.reason
    return _file_problem(case, answer.result) if case.is_file else _name_problem(case, answer.result)


def _name_problem(case: Model, names: list[str]) -> str | None:
    if case.model in names:
        return _dimension_problem(case, PACKAGED_DIMENSIONS)
    return (
        f"unknown; the nearest is {nearest(case.model, [*OWN, *names])!r}. A model is a name of torchvision or timm, "
        f"a file that ends in .onnx, or one of {', '.join(OWN)}"
    )


def _file_problem(case: Model, contents: Mapping[str, Any]) -> str | None:
    if missing := [file for file in contents["weights"] if not Path(file).is_file()]:
        return f"its weights are in {Path(missing[0]).name}, which is not beside it"
    shapes: dict[str, list[int | str | None]] = contents["shapes"]
    free = [size for shape in shapes.values() for size in shape if isinstance(size, str)]
    if problem := _dimension_problem(case, free):
        return problem
    batch_sizes = [case.lengths.get(str(shape[0]), shape[0]) for shape in shapes.values() if shape]
    for name, shape in shapes.items():
        for size in shape[1:]:
            if size is None:
                return f"a dimension of its input {name!r} has neither a size nor a name; export it with one"
            if isinstance(size, str) and size not in case.lengths and size not in batch_sizes:
                return f"the dimension {size!r} of its input {name!r} is free; set it with `dimensions: {{{size}: 64}}`"
    if all(isinstance(size, int) for size in batch_sizes) and case.batch not in [1, *batch_sizes[:1]]:
        return f"its inputs have no free first dimension, so the batch cannot be {case.batch}"
    return None


def _dimension_problem(case: Model, valid: Iterable[str]) -> str | None:
    return next((unknown("dimension", name, valid) for name in case.lengths if name not in valid), None)
