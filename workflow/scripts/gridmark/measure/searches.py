"""Asking a library what the tuner can search."""

from collections.abc import Iterator, Sequence

from gridmark.adapter import Search
from gridmark.base.errors import Failure, InputError
from gridmark.machine.lock import alone
from gridmark.machine.workers import Worker
from gridmark.plan.builds import Build
from gridmark.workloads import case_from


def searches_of(build: Build, dtypes: Sequence[str], timeout: float) -> Iterator[Search]:
    """Raises InputError if the library does not load, or has nothing to tune in one of the dtypes."""
    probe, subject = build.probe, f"{build.library.name} on {build.device.name}"
    try:
        with alone(), Worker(probe.python, probe.variables, probe.cpus) as worker:
            worker.send(probe.request)
            worker.result(timeout)
            for dtype in dtypes:
                worker.send({"operation": "searches", "dtype": dtype})
                if not (searches := worker.result(timeout)):
                    raise InputError(f"{subject} has nothing to tune in {dtype}{build.library.facts.tuning_hint}")
                yield from (Search(**search | {"cases": list(map(case_from, search["cases"]))}) for search in searches)
    except Failure as failure:
        raise InputError(f"{subject} is {failure.status}: {failure.reason}") from failure
