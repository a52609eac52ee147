"""Each suite has a folder for its jobs' manifests and outputs, which one run at a time may use."""

import atexit
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from gridmark.base.folders import JOBS
from gridmark.machine.lock import locked, locked_at_once

# Where a dry run writes its manifests while a real run is using the suite's folder.
PREVIEW = JOBS / ".preview"


def claim_job_folders(suites: list[str], wait: bool) -> Path:
    """Lock and empty these suites' folders until this process ends, and return the folder that holds them.

    Snakemake's own lock would refuse a second run, and would outlive a killed one.
    """
    JOBS.mkdir(parents=True, exist_ok=True)
    try:
        atexit.register(_lock_all(sorted(suites), wait).close)
    except BlockingIOError:
        return PREVIEW
    for suite in suites:
        shutil.rmtree(JOBS / suite, ignore_errors=True)
    return JOBS


def _lock_all(suites: Iterable[str], wait: bool) -> ExitStack:
    with ExitStack() as locks:
        for suite in suites:
            path = JOBS / f".{suite}.lock"
            lock = (
                locked(path, f"for another run of the suite {suite} in this folder") if wait else locked_at_once(path)
            )
            locks.enter_context(lock)
        return locks.pop_all()
