"""The steps that lead from a model to the form in which a runtime reads it, and the names of their folders."""

import re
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

# An import of one of gridmark's modules, at any depth of a file: the module, and the names taken from it.
IMPORT = re.compile(r"^\s*from (gridmark[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def export_step(case: Model) -> Step:
    """One export serves every dtype and way of timing."""
    case = replace(case, dtype="float32", mode="latency", cache="warm", asked="")
    code = [converter_to(EXPORT, case.is_file)]
    if case.is_file:
        packages = ["onnx", "onnxruntime"]
    elif definition := OWN.get(case.model):
        code, packages = [*code, f"gridmark.models.{definition.module}"], ["torch", *definition.packages]
    else:
        packages = ["torch", "torchvision", "timm"]
    made_from = [case.id, OWN.get(case.model), *map(_code_digest, code), *map(_version, ["numpy", *packages])]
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
    """Of a module, or of a function named as `module:function`, and of all of gridmark's modules that it imports."""
    return digest(sorted(map(file_digest, source_files(name.partition(":")[0]))))


def source_files(module: str) -> set[Path]:
    """The file of a module, and those that it imports. A package's own file only lists names, and is left out."""
    files, waiting = set[Path](), [module]
    while waiting:
        path = PACKAGE.parent / f"{waiting.pop().replace('.', '/')}.py"
        if path not in files and path.is_file():
            files.add(path)
            for imported, members in IMPORT.findall(path.read_text(encoding="utf-8")):
                waiting += [imported, *(f"{imported}.{member}" for member in re.findall(r"\w+", members))]
    return files


@cache
def _version(package: str) -> str | None:
    return next((distribution.version for distribution in metadata.distributions(name=package)), None)
