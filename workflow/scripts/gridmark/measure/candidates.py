"""For `gridmark check`: candidates measured in alternation with the reference. Nothing is stored."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import batched

from gridmark.config.checks import Check
from gridmark.machine.lock import alone
from gridmark.measure.groups import measure_group
from gridmark.measure.measurement import Measurement
from gridmark.plan.builds import unprobed_builds
from gridmark.plan.cases import PlannedCase
from gridmark.plan.devices import resolve
from gridmark.plan.workload_files import described
from gridmark.workloads import FileCase
from gridmark.workloads.functions import FunctionCase

# Candidates that share the reference's rounds. Each has a process throughout a round, which takes memory.
TOGETHER = 8


def measure_candidates(check: Check) -> Iterator[tuple[Measurement, Measurement]]:
    """Each candidate's measurement, in order, with the reference's from the same rounds."""
    case = check.case
    if isinstance(case, FileCase):
        (case,) = described([case], check.effort.timeout)
    with_opencl = any(library.facts.uses_opencl for library in check.candidates)
    (device,) = resolve([check.device], with_opencl)
    # A reference in NumPy can run only on the CPU.
    takes_tensors = isinstance(case, FunctionCase) and case.signature.takes_tensors
    is_beside = takes_tensors or device.kind == "cpu"
    (its_device,) = [device] if is_beside else resolve([replace(check.device, name="cpu", hardware="cpu")], False)
    (reference_build,) = unprobed_builds(its_device, [check.reference])
    for libraries in batched(check.candidates, TOGETHER):
        builds = [*unprobed_builds(device, libraries), reference_build]
        *candidates, reference = (Measurement(PlannedCase(case, build, ""), check.effort) for build in builds)
        for candidate in candidates:
            candidate.pair_with(reference)
        _measure(candidates, reference)
        yield from ((candidate, reference) for candidate in candidates)


def _measure(candidates: list[Measurement], reference: Measurement) -> None:
    with alone(), closing(measure_group([*candidates, reference], paced=False)) as visited:
        for measurement in visited:
            if measurement is not reference:
                measurement.stop_if_settled()
            if all(candidate.is_finished for candidate in candidates):
                rounds = max((len(candidate.visits) for candidate in candidates if not candidate.failure), default=0)
                if len(reference.visits) >= rounds:
                    reference.stopped = "verdict"
