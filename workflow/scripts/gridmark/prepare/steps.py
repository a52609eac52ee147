"""A step that prepares for measuring: building an environment, exporting a model, or converting one.

Each step has a folder, named after all that it is made from. It ends by writing its outcome there.
"""

import json
import logging
import shutil
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from gridmark.base.errors import Failure
from gridmark.base.files import write_whole
from gridmark.machine import host
from gridmark.machine.lock import beside_others, locked
from gridmark.machine.workers import Worker, tidy
from gridmark.prepare import environments
from gridmark.prepare.forms import EXPORT, converter_to
from gridmark.workloads.model import OUTCOME, Model, outcome_in

log = logging.getLogger(__name__)

ENVIRONMENT = "environment"
# The steps that belong to no one runtime, and how the reason for their failure starts.
SHARED_STEPS = {EXPORT: "exporting the model", ENVIRONMENT: "building an environment"}
# A step shows no progress, so it may take this many times a case's timeout.
PATIENCE = 15


@dataclass(frozen=True)
class Step:
    folder: Path
    form: str  # EXPORT, one of FORMS, or ENVIRONMENT
    case: Model | None = None
    source: "Step | None" = None  # of a conversion: the step whose result it converts
    environment: "Step | None" = None  # of a conversion: the step that builds its converter's environment
    recipe: Path | None = None  # of an environment

    @property
    def needs(self) -> list["Step"]:
        return [step for step in (self.source, self.environment) if step]

    @property
    def has_ended(self) -> bool:
        return (self.folder / OUTCOME).exists()

    @property
    def failure(self) -> Failure | None:
        """Of a step that has ended."""
        return outcome_in(self.folder)

    def pending(self) -> Iterator["Step"]:
        """This step if it has yet to succeed, after the pending steps that it needs."""
        if not self.has_ended or self.failure or (self.source and not self.source.has_ended):
            for needed in self.needs:
                yield from needed.pending()
            yield self


def environment_step(recipe: Path) -> Step:
    return Step(environments.folder_of(recipe), ENVIRONMENT, recipe=recipe)


def pending(steps: Iterable[Step | None]) -> list[Step]:
    """All that these steps still need, each once, in an order in which they can be taken."""
    return list(dict.fromkeys(needed for step in dict.fromkeys(steps) if step for needed in step.pending()))


def take_all(steps: Iterable[Step], timeout: float) -> None:
    """Take steps in parallel, for a command that has no Snakemake to schedule them."""
    started: dict[Step, Future[None]] = {}

    def take_in_turn(step: Step) -> None:
        wait([started[needed] for needed in step.needs if needed in started])
        take(step, timeout)

    with ThreadPoolExecutor(len(host.usable_cpus())) as pool:
        for step in steps:
            started[step] = pool.submit(take_in_turn, step)
    for future in started.values():
        future.result()


def take(step: Step, timeout: float) -> None:
    """Take one step. A failure is written as its outcome: it marks the cases that need the step, and stops nothing."""
    step.folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(step.folder.with_name(f".{step.folder.name}.lock"), f"for another run that makes {step.folder.name}"):
        if step.has_ended and not step.failure:
            return
        shutil.rmtree(step.folder, ignore_errors=True)
        step.folder.mkdir()
        failure = next(filter(None, (needed.failure for needed in step.needs)), None) or _attempt(step, timeout)
        outcome = {"status": failure.status, "reason": tidy(failure.reason)} if failure else {"status": "ok"}
        write_whole(step.folder / OUTCOME, json.dumps(outcome).encode(), durable=True)


def _attempt(step: Step, timeout: float) -> Failure | None:
    try:
        with beside_others(f"make {step.folder.name}"):
            if step.case:
                _convert_in_worker(step, step.case, timeout)
            if step.recipe:
                environments.build(step.recipe, step.folder)
    except Failure as failure:
        return Failure(failure.status, f"{SHARED_STEPS.get(step.form, f'converting to {step.form}')}: {failure.reason}")
    return None


def _convert_in_worker(step: Step, case: Model, timeout: float) -> None:
    python = environments.interpreter(step.environment.folder) if step.environment else sys.executable
    folders = [str(used.folder.absolute()) for used in (step.source, step) if used]
    function = converter_to(step.form, case.is_file)
    with Worker(python, {}, host.usable_cpus()) as worker:
        worker.send({"operation": "convert", "function": function, "case": case.message, "folders": folders})
        try:
            worker.result(PATIENCE * timeout)
        finally:
            log.info("%s", worker.take_output())
