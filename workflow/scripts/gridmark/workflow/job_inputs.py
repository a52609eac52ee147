"""What a rule asks about one job. A cluster's node asks too, so the answers come from the files of the run."""

from collections.abc import Callable
from functools import cache
from typing import Any

from gridmark.workflow.request import REQUEST, RUNS, STUDIES, Needs, Request, step_marker

_read = cache(Request.read)


def steps_before(wildcards: Any) -> list[str]:
    """Those of a batch, or of another step."""
    request, step = _read(path := RUNS / wildcards.run / REQUEST), wildcards.get("step")
    steps = request.steps[step].needs if step else request.batches[int(wildcards.batch)].steps
    return [str(step_marker(path, each)) for each in steps if each.folder.name in request.steps]


def need(name: str) -> Callable[[Any], object]:
    """One of a job's `Needs`, or of its device's."""

    def of_job(wildcards: Any) -> object:
        if batch := wildcards.get("batch"):
            needs = _read(RUNS / wildcards.run / REQUEST).batches[int(batch)].needs
        else:
            needs = Needs(_read(RUNS / wildcards.run / STUDIES).devices[int(wildcards.device)])
        value = getattr(needs if name in Needs._fields else needs.device, name)
        return value or 1 if name == "threads" else value

    return of_job
