"""Letting OpenCL libraries compile their kernels side by side, before a group's first round.

A compiler uses one CPU, and on a new machine it takes longer than all the visits of a small case.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from gridmark.base.errors import Failure
from gridmark.measure.checker import Checker
from gridmark.measure.measurement import Measurement
from gridmark.measure.workers import Workers
from gridmark.plan.builds import Build
from gridmark.workloads import Case

# A rehearsal makes one more call, which for a larger case would cost more than it saves.
MOST_FLOPS = 3e9


def rehearse(measurements: Sequence[Measurement], workers: Workers, checkers: Mapping[Case, Checker]) -> None:
    """A failure is passed over here. A visit meets it again, and pins it on the one case that causes it."""
    by_build: dict[Build, list[Measurement]] = {}
    for measurement in filter(_compiles, measurements):
        by_build.setdefault(measurement.build, []).append(measurement)
    started = []
    for build, own in by_build.items() if len(by_build) > 1 else []:
        cases = [(measurement.case.message, checkers[measurement.case].offsets) for measurement in own]
        with suppress(Failure):
            worker = workers.ready(build, own[0].effort.timeout)
            worker.send({"operation": "rehearse", "cases": cases, "arena": workers.arena})
            started.append((worker, own))
    for worker, own in started:
        try:
            for measurement, times in zip(own, worker.result(own[0].effort.timeout), strict=True):
                measurement.rehearsal = times
        except Failure:
            workers.dismiss(own[0].build)


def _compiles(measurement: Measurement) -> bool:
    case, library, device = measurement.case, measurement.build.library, measurement.build.device
    is_ours = library.is_built_in and library.facts.uses_opencl and "path" not in library.options
    is_small = case.flops <= MOST_FLOPS and not case.is_heavy
    return is_ours and is_small and device.kind == "cpu" and device.threads > 1 and not measurement.visits
