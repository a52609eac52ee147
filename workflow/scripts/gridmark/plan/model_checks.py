"""Checking a study's models before any job. Only a worker can list the packages' names or read an ONNX file."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gridmark.base.errors import InputError, nearest, unknown
from gridmark.config.study import Study
from gridmark.machine import host
from gridmark.models import OWN, PACKAGED_DIMENSIONS
from gridmark.plan.probes import Answer, Probe, ask
from gridmark.workloads.model import Model


def check_models(study: Study) -> dict[str, list[str]]:
    """Gives the files that hold each ONNX file's weights. Where a package is missing, the export says so."""
    answers: dict[str, Answer] = {}
    for case, names in study.cases.items():
        if not (isinstance(case, Model) and names and study.libraries):
            continue
        if case.is_file and not case.file:
            raise InputError(f"suite {study.suite}: there is no model at {case.source}")
        if case.model in OWN:
            problem = _with_own(case)
        else:
            if case.source not in answers:
                answers[case.source] = _ask(case.source, study.effort.timeout)
            answer = answers[case.source]
            if answer.status == "unavailable":
                continue
            if answer.status != "ok":
                problem = f"it cannot be read as ONNX ({answer.reason})" if case.is_file else answer.reason
            else:
                problem = _with_file(case, answer.result) if case.is_file else _with_packaged(case, answer.result)
        if problem:
            raise InputError(f"suite {study.suite}: model {case.model}: {problem}")
    return {source: answer.result["weights"] for source, answer in answers.items() if source and answer.result}


def _ask(source: str, timeout: float) -> Answer:
    request = {"operation": "inspect_onnx", "path": source} if source else {"operation": "model_names"}
    return ask([Probe(sys.executable, request, {}, host.usable_cpus(), [source] if source else [])], timeout)[0]


def _with_own(case: Model) -> str | None:
    if case.pretrained:
        return "it is gridmark's own rendering, and has no pretrained weights"
    return _with_dimensions(case, OWN[case.model].dimensions)


def _with_packaged(case: Model, names: list[str]) -> str | None:
    if case.model in names:
        return _with_dimensions(case, PACKAGED_DIMENSIONS)
    return (
        f"unknown; the nearest is {nearest(case.model, [*OWN, *names])!r}. A model is a name of torchvision or timm, "
        f"a file that ends in .onnx, or one of {', '.join(OWN)}"
    )


def _with_file(case: Model, found: Mapping[str, Any]) -> str | None:
    if missing := [each for each in found["weights"] if not Path(each).is_file()]:
        return f"its weights are in {Path(missing[0]).name}, which is not beside it"
    shapes: dict[str, list[int | str | None]] = found["shapes"]
    if problem := _with_dimensions(case, [size for each in shapes.values() for size in each if isinstance(size, str)]):
        return problem
    firsts = [case.lengths.get(str(shape[0]), shape[0]) for shape in shapes.values() if shape]
    for name, shape in shapes.items():
        for size in shape[1:]:
            if size is None:
                return f"a dimension of its input {name!r} has neither a size nor a name; export it with one"
            if isinstance(size, str) and size not in case.lengths and size not in firsts:
                return f"the dimension {size!r} of its input {name!r} is free; set it with `dimensions: {{{size}: 64}}`"
    if all(isinstance(each, int) for each in firsts) and case.batch not in [1, *firsts[:1]]:
        return f"its inputs have no free first dimension, so the batch cannot be {case.batch}"
    return None


def _with_dimensions(case: Model, valid: Iterable[str]) -> str | None:
    return next((unknown("dimension", name, valid) for name in case.lengths if name not in valid), None)
