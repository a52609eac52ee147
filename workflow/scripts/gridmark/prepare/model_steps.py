"""The steps that lead from a model to the form in which a runtime reads it, and the names of their folders."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path

from gridmark.base.digests import digest, file_digest
from gridmark.base.folders import MODELS
from gridmark.home import PACKAGE
from gridmark.models import OWN
from gridmark.prepare import environments
from gridmark.prepare.forms import EXPORT, FORMS, ONNX, converter_to
from gridmark.prepare.steps import Step, environment_step
from gridmark.workloads.model import Model

# The modules, besides its exporter, whose code decides what an export holds.
EVERY_EXPORT = ["gridmark.models.inputs", "gridmark.prepare.converters.reference"]
NAMED_EXPORT = ["gridmark.prepare.converters.calibration"]
NAMED_EXPORT += [f"gridmark.models.{name}" for name in ["layers", "networks", "optimiser", "training"]]


def export_step(case: Model, weight_files: Iterable[str]) -> Step:
    """One export serves every dtype and way of timing. `weight_files` are those beside an ONNX file."""
    case = replace(case, dtype="float32", mode="latency", cache="warm")
    if case.is_file:
        modules, packages = [], ["onnx", "onnxruntime"]
    elif definition := OWN.get(case.model):
        modules, packages = [*NAMED_EXPORT, f"gridmark.models.{definition.module}"], ["torch", *definition.packages]
    else:
        modules, packages = [*NAMED_EXPORT, "gridmark.models.packaged"], ["torch", "torchvision", "timm"]
    code = map(_code_digest, [converter_to(EXPORT, case.is_file), *EVERY_EXPORT, *modules])
    made_from = [case.id, OWN.get(case.model), *map(file_digest, weight_files), *code, *map(_version, packages)]
    folder = _folder(case, EXPORT, made_from)
    return Step(folder, EXPORT, replace(case, exported=str(folder.absolute())))


def conversion_step(form: str, export: Step) -> Step:
    """The last step towards a form. That is the export itself if it already has the form."""
    assert export.case
    if form == EXPORT or (form == ONNX and export.case.is_file):
        return export
    how = FORMS[form]
    source = conversion_step(how.source, export)
    environment = environment_step(environments.RECIPES / f"{how.environment}.yaml") if how.environment else None
    needs = [step.folder.name for step in (source, environment) if step]
    folder = _folder(export.case, form, [*needs, _code_digest(how.converter), *map(_version, how.packages)])
    return Step(folder, form, export.case, source, environment)


def _folder(case: Model, form: str, made_from: object) -> Path:
    return MODELS / f"{re.sub(r'[^A-Za-z0-9_]+', '-', case.model)[:60]}-{form}-{digest(made_from)[:12]}"


@cache
def _code_digest(name: str) -> str:
    """Of the file that holds a module, or a function named as `module:function`."""
    return file_digest(PACKAGE.parent / f"{name.partition(':')[0].replace('.', '/')}.py")


@cache
def _version(package: str) -> str | None:
    return next((distribution.version for distribution in metadata.distributions(name=package)), None)
