"""A step that prepares for measuring: building an environment, exporting a model, or converting one.

Each step has a folder, named after all that it is made from. It ends by writing its outcome there.
"""

import errno
import json
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event, Thread
from time import monotonic

from gridmark.base.errors import Failure, say
from gridmark.base.files import write_whole
from gridmark.base.numbers import duration
from gridmark.machine import host
from gridmark.machine.lock import beside_others, locked
from gridmark.machine.workers import Worker, tidy
from gridmark.prepare import environments
from gridmark.prepare.forms import EXPORT, ONNX, converter_to
from gridmark.workloads.model import OUTCOME, Model, outcome_in

log = logging.getLogger(__name__)

ENVIRONMENT = "environment"
# The steps that belong to no one runtime, and how the reason for their failure starts.
SHARED_STEPS = {EXPORT: "exporting the model", ENVIRONMENT: "building an environment"}
# A converter gives no sign of life, so it may take this many times a case's timeout.
PATIENCE = 15
REMINDER_S = 15
# A disk with less room than this is taken to have been full.
FULL_BYTES = 1 << 20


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
    def doing(self) -> str:
        if not self.case:
            return f"building the environment {self.folder.name}"
        return f"exporting {self.case.label}" if self.form == EXPORT else f"converting {self.case.label} to {self.form}"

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


def in_jobs(steps: Iterable[Step]) -> list[list[Step]]:
    """Each step is a job, but ONNX is written by the export's: most of that step would be importing PyTorch again."""
    jobs: dict[Step, list[Step]] = {}
    for step in steps:
        jobs.setdefault(step.source if step.form == ONNX and step.source in jobs else step, []).append(step)
    return list(jobs.values())


def take_all(steps: Iterable[Step], timeout: float) -> None:
    """Take steps in parallel, for a command that has no Snakemake to schedule them."""
    started: dict[Step, Future[None]] = {}

    def take_in_turn(job: list[Step]) -> None:
        wait([started[needed] for needed in job[0].needs if needed in started])
        take_job(job, timeout)

    with ThreadPoolExecutor(len(host.usable_cpus())) as pool:
        for job in in_jobs(steps):
            started |= dict.fromkeys(job, pool.submit(take_in_turn, job))
    for future in started.values():
        future.result()


def take(step: Step, timeout: float) -> None:
    take_job([step], timeout)


def take_job(job: Sequence[Step], timeout: float) -> None:
    """Take one job's steps. A failure is written as the outcome: it marks the cases that need it, and stops nothing."""
    python = environments.interpreter(job[0].environment.folder) if job[0].environment else sys.executable
    with ExitStack() as stack:
        worker = cache(lambda: stack.enter_context(Worker(python, {}, host.usable_cpus())))
        for step in job:
            _take(step, worker, timeout)


def _take(step: Step, worker: Callable[[], Worker], timeout: float) -> None:
    step.folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(step.folder.with_name(f".{step.folder.name}.lock"), f"for another run that is {step.doing}"):
        if step.has_ended and not step.failure:
            return
        shutil.rmtree(step.folder, ignore_errors=True)
        step.folder.mkdir()
        failure = next(filter(None, (needed.failure for needed in step.needs)), None) or _attempt(step, worker, timeout)
        # Some converters fail without naming the cause, and some leave a file cut short and report success.
        if shutil.disk_usage(step.folder).free < FULL_BYTES:
            shutil.rmtree(step.folder)
            raise OSError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)} for {step.doing}")
        outcome = {"status": failure.status, "reason": tidy(failure.reason)} if failure else {"status": "ok"}
        write_whole(step.folder / OUTCOME, json.dumps(outcome).encode(), durable=True)


def _attempt(step: Step, worker: Callable[[], Worker], timeout: float) -> Failure | None:
    try:
        with beside_others(f"start {step.doing}"), _reminding_of(step):
            if step.case:
                say(step.doing)
                _convert(step, step.case, worker(), timeout)
            if step.recipe:
                environments.build(step.recipe, step.folder)
    except Failure as failure:
        return Failure(failure.status, f"{SHARED_STEPS.get(step.form, f'converting to {step.form}')}: {failure.reason}")
    return None


@contextmanager
def _reminding_of(step: Step) -> Iterator[None]:
    """Show that a long step is still at work."""
    ended, started = Event(), monotonic()

    def remind() -> None:
        while not ended.wait(REMINDER_S):
            say(f"still {step.doing}; {duration(monotonic() - started)} so far")

    Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _convert(step: Step, case: Model, worker: Worker, timeout: float) -> None:
    folders = [str(used.folder.absolute()) for used in (step.source, step) if used]
    function = converter_to(step.form, case.is_file)
    worker.send(
        {"operation": "convert", "function": function, "case": case.message, "folders": folders, "guarded": True}
    )
    try:
        worker.result(PATIENCE * timeout)
    finally:
        log.info("%s", worker.take_output())
