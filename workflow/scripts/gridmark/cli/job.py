"""`gridmark job`"""

import logging
import signal
from pathlib import Path
from typing import Annotated

import typer

from gridmark.base.errors import InputError, stop, unknown


def job(
    name: Annotated[str, typer.Argument(help="What to do, such as measure.")],
    files: Annotated[list[Path], typer.Argument(help="Its manifest or other inputs, then its outputs.")],
    log: Annotated[Path, typer.Option(help="The file for what libraries print.")],
) -> None:
    """Run one of Snakemake's jobs. `snakemake -p` prints these commands."""
    from gridmark.machine import linux
    from gridmark.workflow.jobs import JOBS

    if name not in (jobs := {function.__name__: function for function in JOBS}):
        raise InputError(unknown("job", name, jobs))
    log.parent.mkdir(parents=True, exist_ok=True)
    logging.raiseExceptions = False  # a log that cannot be written is no reason to stop
    logging.basicConfig(filename=log, filemode="w", format="%(asctime)s %(message)s", encoding="utf-8")
    logging.getLogger("gridmark").setLevel(logging.INFO)
    # Treat every request to stop like Ctrl-C, on which a job first stores what it has measured.
    for request in signal.Signals:
        if request.name in ("SIGTERM", "SIGHUP"):
            signal.signal(request, signal.default_int_handler)
    linux.die_with_parent("SIGTERM")
    try:
        jobs[name](*files)
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    except OSError as error:  # such as a full disk
        stop(f"{error}; once that is put right, the same command resumes", status=1)
