"""The steps that make a model ready for a library: its export, its conversions, and a converter's environment.

Each step has a folder, named after all that it is made from, and ends by writing its outcome there.
"""

import json
import logging
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path

from gridmark.base.digests import digest, file_digest
from gridmark.base.errors import Failure
from gridmark.base.files import write_whole
from gridmark.base.folders import MODELS
from gridmark.home import PACKAGE
from gridmark.machine import host
from gridmark.machine.lock import beside_others, locked
from gridmark.machine.workers import Worker, tidy
from gridmark.models import OWN
from gridmark.plan.builds import Build
from gridmark.prepare import environments
from gridmark.prepare.forms import EXPORT, FORMS, NAMED_MODEL_EXPORTER, ONNX_FILE_EXPORTER
from gridmark.workloads.model import OUTCOME, Model, outcome_in

log = logging.getLogger(__name__)

ENVIRONMENT = "environment"
# A step shows no progress, and may take this many times a case's timeout.
PATIENCE = 15
EXPORTING_CODE = ["calibration", "export", "optimiser", "training", "zoo/__init__", "zoo/layers"]


@dataclass(frozen=True)
class Step:
    folder: Path
    form: str  # EXPORT, one of FORMS, or ENVIRONMENT
    case: Model | None = None
    needs: tuple[Step, ...] = ()
    recipe: Path | None = None

    @property
    def has_ended(self) -> bool:
        return (self.folder / OUTCOME).exists()

    def pending(self) -> Iterator[Step]:
        """This step if it has yet to succeed, after those that it waits for."""
        if not self.has_ended or outcome_in(self.folder) or any(not each.has_ended for each in self.needs[:1]):
            for each in self.needs:
                yield from each.pending()
            yield self


def located(case: Model, build: Build, weights: Iterable[str]) -> tuple[Model, Step | None]:
    """The case with its folders for this library, and the last step towards them. `weights` are a file's others."""
    facts = build.library.facts
    form = facts.models.get(case.dtype) if case.dtype in build.model_dtypes else None
    is_trainable = facts.trains and not case.is_file and case.dtype in ("float32", "bfloat16")
    if not form or (case.accumulates and not is_trainable) or (case.is_file and form == EXPORT):
        return case, None
    export = _export(replace(case, dtype="float32", mode="latency", cache="warm"), tuple(weights))
    last = _conversion(form, export)
    return replace(case, exported=str(export.folder.absolute()), converted=str(last.folder.absolute())), last


def environment_step(recipe: Path) -> Step:
    return Step(environments.folder_of(recipe), ENVIRONMENT, recipe=recipe)


def pending(steps: Iterable[Step | None]) -> list[Step]:
    return list(dict.fromkeys(each for step in dict.fromkeys(steps) if step for each in step.pending()))


def take_all(steps: Iterable[Step], timeout: float) -> None:
    """For a command that has no Snakemake to do it."""
    started: dict[Step, Future[None]] = {}

    def take_in_turn(step: Step) -> None:
        wait([started[each] for each in step.needs if each in started])
        take(step, timeout)

    with ThreadPoolExecutor(len(host.usable_cpus())) as pool:
        for step in steps:
            started[step] = pool.submit(take_in_turn, step)
    for each in started.values():
        each.result()


def take(step: Step, timeout: float) -> None:
    """A failure is an outcome like any other: it marks the cases that need the step, and stops nothing."""
    step.folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(step.folder.with_name(f".{step.folder.name}.lock"), f"another run that makes {step.folder.name}"):
        if step.has_ended and not outcome_in(step.folder):
            return
        shutil.rmtree(step.folder, ignore_errors=True)
        step.folder.mkdir()
        failure = next(filter(None, (outcome_in(each.folder) for each in step.needs)), None) or _attempt(step, timeout)
        outcome = {"status": failure.status, "reason": tidy(failure.reason)} if failure else {"status": "ok"}
        write_whole(step.folder / OUTCOME, json.dumps(outcome).encode())


def _attempt(step: Step, timeout: float) -> Failure | None:
    try:
        with beside_others():
            if step.case:
                _ask_worker(step, step.case, timeout)
            if step.recipe:
                environments.build(step.recipe, step.folder)
    except Failure as failure:
        doing = {EXPORT: "exporting the model", ENVIRONMENT: "building an environment"}
        return Failure(failure.status, f"{doing.get(step.form, f'converting to {step.form}')}: {failure.reason}")
    return None


def _ask_worker(step: Step, case: Model, timeout: float) -> None:
    python = environments.interpreter(step.needs[1].folder) if step.needs[1:] else sys.executable
    folders = [str(each.folder.absolute()) for each in [*step.needs[:1], step]]
    with Worker(python, {}, host.usable_cpus()) as worker:
        worker.send(
            {
                "operation": "make",
                "function": FORMS[step.form].converter
                if step.form in FORMS
                else ONNX_FILE_EXPORTER
                if case.is_file
                else NAMED_MODEL_EXPORTER,
                "case": case.message,
                "folders": folders,
            }
        )
        try:
            worker.result(PATIENCE * timeout)
        finally:
            log.info("%s", worker.take_output())


def _export(case: Model, weights: tuple[str, ...]) -> Step:
    if case.is_file:
        code, packages = ["onnx_files"], ["onnx", "onnxruntime"]
    elif own := OWN.get(case.model):
        code, packages = [*EXPORTING_CODE, f"zoo/{own.module}"], ["torch", *own.packages]
    else:
        code, packages = [*EXPORTING_CODE, "zoo/packaged"], ["torch", "torchvision", "timm"]
    made_from = [case.id, OWN.get(case.model), *map(file_digest, weights), *map(_code, ["samples", *code])]
    folder = _folder(case, EXPORT, *made_from, *map(_version, packages))
    return Step(folder, EXPORT, replace(case, exported=str(folder.absolute())))


def _conversion(form: str, export: Step) -> Step:
    assert export.case
    if form == EXPORT or (form == "onnx" and export.case.is_file):
        return export
    how = FORMS[form]
    needs = [_conversion(how.source, export)]
    needs += [environment_step(environments.RECIPES / f"{how.environment}.yaml")] if how.environment else []
    made_from = [*(each.folder.name for each in needs), _code(how.converter), *map(_version, how.packages)]
    return Step(_folder(export.case, form, *made_from), form, export.case, tuple(needs))


def _folder(case: Model, form: str, *made_from: object) -> Path:
    return MODELS / f"{re.sub(r'[^A-Za-z0-9_]+', '-', case.model)[:60]}-{form}-{digest(*made_from)[:12]}"


@cache
def _code(module: str) -> str:
    return file_digest(PACKAGE / "home.py")


@cache
def _version(package: str) -> str | None:
    return next((each.version for each in metadata.distributions(name=package)), None)
