"""Each suite has a folder for its jobs' manifests and outputs, which one run at a time may use."""

import atexit
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gridmark.base.errors import say
from gridmark.base.folders import JOBS
from gridmark.machine.lock import is_locked, locked, locked_at_once

# Where a dry run, and a run that only draws, write their manifests while another is using the suite's folder.
PREVIEW, DRAWING = JOBS / ".preview", JOBS / ".drawing"
RETRY_S = 0.2


def claim_job_folders(suites: list[str], before_waiting: Callable[[], None] | None, only_draws: bool) -> Path:
    """Lock and empty these suites' folders until this process ends, and return the folder that holds them.

    Snakemake's own lock would refuse a second run, and would outlive a killed one. Without `before_waiting`, this never
    waits.
    """
    JOBS.mkdir(parents=True, exist_ok=True)
    has_waited = False
    while not _keep_locks(suites, "lock"):
        if not before_waiting:
            return PREVIEW
        if only_draws and _keep_locks(suites, "results", lambda: all(map(_is_being_measured, suites))):
            return DRAWING
        if not has_waited:
            before_waiting()
            say(f"waiting for another run of {' or '.join(suites)} in this folder, which writes the same results")
        has_waited = True
        time.sleep(RETRY_S)
    for suite in suites:
        with locked(_lock(suite, "results"), f"for `snakemake figures` to finish {suite}"):  # beside a run that failed
            shutil.rmtree(JOBS / suite, ignore_errors=True)
    return JOBS


@contextmanager
def measuring(suite: str) -> Iterator[None]:
    """Meanwhile `snakemake figures` may write the suite's results. If it does, this ends only after it."""
    with locked(_lock(suite, "measuring"), "to start measuring", shared=True):
        yield
    with locked(_lock(suite, "results"), f"for `snakemake figures` to finish {suite}"):
        pass


def _is_being_measured(suite: str) -> bool:
    return is_locked(_lock(suite, "measuring"))


def _keep_locks(suites: Iterable[str], kind: str, provided: Callable[[], bool] = lambda: True) -> bool:
    """Take all of these locks until this process ends, or none."""
    with suppress(BlockingIOError), ExitStack() as locks:
        for suite in sorted(suites):
            locks.enter_context(locked_at_once(_lock(suite, kind)))
        if provided():
            atexit.register(locks.pop_all().close)
            return True
    return False


def _lock(suite: str, kind: str) -> Path:
    return JOBS / f".{suite}.{kind}"
