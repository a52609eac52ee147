"""For `gridmark check`: candidates measured in alternation with the reference. Nothing is stored."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import batched

from gridmark.config.checks import Check
from gridmark.config.study import Library
from gridmark.machine.lock import alone
from gridmark.measure.groups import measure_group
from gridmark.measure.measurement import Measurement
from gridmark.plan.builds import Build, find_builds
from gridmark.plan.cases import PlannedCase
from gridmark.plan.devices import Device, resolve
from gridmark.plan.workload_files import described
from gridmark.workloads import FileCase
from gridmark.workloads.functions import FunctionCase

# Candidates that share the reference's rounds. Each has a process throughout a round, which takes memory.
TOGETHER = 8


def measure_candidates(check: Check) -> Iterator[tuple[Measurement, Measurement]]:
    """Each candidate's measurement, in order, with the reference's from the same rounds."""
    case, timeout = check.case, check.effort.timeout
    if isinstance(case, FileCase):
        (case,) = described([case], timeout)
    with_opencl = any(library.facts.uses_opencl for library in check.candidates)
    (device,) = resolve([check.device], with_opencl)
    # A reference in NumPy can run only on the CPU.
    takes_tensors = isinstance(case, FunctionCase) and case.signature.takes_tensors
    is_beside = takes_tensors or device.kind == "cpu"
    (its_device,) = [device] if is_beside else resolve([replace(check.device, name="cpu", hardware="cpu")], False)
    (reference_build,) = _builds(its_device, [check.reference], timeout)
    for libraries in batched(check.candidates, TOGETHER, strict=False):
        builds = [*_builds(device, libraries, timeout), reference_build]
        *candidates, reference = (Measurement(PlannedCase(case, build, ""), check.effort) for build in builds)
        _measure(candidates, reference)
        yield from ((candidate, reference) for candidate in candidates)


def _builds(device: Device, libraries: Sequence[Library], timeout: float) -> list[Build]:
    """No key depends on a candidate's files, so one that compiles itself anew in each round may do so."""
    builds = find_builds(device, libraries, timeout)
    return [replace(build, answer=replace(build.answer, files={})) for build in builds]


def _measure(candidates: list[Measurement], reference: Measurement) -> None:
    with alone(), closing(measure_group([*candidates, reference], paced=False)) as visited:
        for measurement in visited:
            if measurement is not reference:
                measurement.stop_if_settled()
            if all(candidate.is_finished for candidate in candidates):
                rounds = max((len(candidate.visits) for candidate in candidates if not candidate.failure), default=0)
                if len(reference.visits) >= rounds:
                    reference.stopped = "verdict"
