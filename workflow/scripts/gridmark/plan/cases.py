"""A study's cases on the builds that a machine has, each with its key."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from gridmark.base.errors import InputError
from gridmark.config.study import Library, Study
from gridmark.plan import models, programs
from gridmark.plan.builds import Build, find_builds
from gridmark.plan.devices import resolve
from gridmark.plan.model_checks import check_models
from gridmark.plan.workload_files import with_described_cases
from gridmark.prepare.steps import Step
from gridmark.store import Address
from gridmark.workloads import Case


class PlannedCase(NamedTuple):
    """One case on one library on one device."""

    case: Case
    build: Build
    key: str
    step: Step | None = None  # the last of those that must prepare it

    @property
    def address(self) -> Address:
        device = self.build.device
        return Address(device.system, device.threads, self.build.library.name, self.case.id, device.name, self.key)


def plan_cases(study: Study, afresh: bool = False) -> list[PlannedCase]:
    """Find this machine's devices and builds, and the cases on them. `afresh` trusts no remembered probe."""
    check_models(study)
    # Those that train are whole frameworks, and the slowest to load, so they start first.
    libraries = sorted(study.libraries.values(), key=lambda library: not library.facts.trains)
    with_opencl = [library for library in libraries if library.facts.uses_opencl]

    def builds_of(some: list[Library], needs_drivers: bool) -> list[Build]:
        builds = []
        for device in resolve(study.devices, needs_drivers) if some else []:
            names = {name for case in study.cases for name in study.libraries_for(case, device.kind)}
            wanted = [library for library in some if library.name in names]
            builds += find_builds(device, wanted, study.effort.timeout, afresh)
        return builds

    if any(request.hardware != "cpu" for request in study.devices):
        return cases_on(builds_of(libraries, bool(with_opencl)), study)
    # Trying an OpenCL driver's compiler takes seconds, in which the other libraries can be probed.
    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(builds_of, with_opencl, needs_drivers=True)
        builds = builds_of([library for library in libraries if library not in with_opencl], needs_drivers=False)
    devices = {build.device.name: build.device for build in [*builds, *later.result()]}
    builds = [replace(build, device=devices[build.device.name]) for build in [*builds, *later.result()]]
    order = [request.name for request in study.devices]
    return cases_on(sorted(builds, key=lambda build: order.index(build.device.name)), study)


def cases_on(builds: Sequence[Build], study: Study) -> list[PlannedCase]:
    """`builds` are grouped by device. The result is in order of device, then case, then library."""
    planned, study = [], models.with_inspected_files(with_described_cases(study))
    _require_distinct(study)
    for (_, kind), on_device in groupby(builds, lambda build: (build.device.name, build.device.kind)):
        by_name = {build.library.name: build for build in on_device}
        for case in study.cases:
            for build in filter(None, map(by_name.get, study.libraries_for(case, kind))):
                bound, step = models.with_folders(programs.with_arguments(case, build), build)
                planned.append(PlannedCase(bound, build, build.key(bound), step))
    return planned


def _require_distinct(study: Study) -> None:
    ids: set[str] = set()
    for case in study.cases:
        if case.id in ids:
            problem = "differ only in what is hidden from results, as a secret or a home folder is"
            raise InputError(f"suite {study.suite}: two cases, `{case.id}`, {problem}; tell them apart in another way")
        ids.add(case.id)


def by_case(cases: Iterable[PlannedCase]) -> list[list[PlannedCase]]:
    """Group the libraries of each case on each device. They are measured together, so that they alternate."""
    groups: dict[tuple[str, Case], list[PlannedCase]] = {}
    for planned in cases:
        groups.setdefault((planned.build.device.name, planned.case), []).append(planned)
    return list(groups.values())
