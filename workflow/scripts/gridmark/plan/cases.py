"""A study's cases on the builds that a machine has, each with its key."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from gridmark.base.errors import InputError
from gridmark.config.study import Study
from gridmark.plan import models, programs
from gridmark.plan.builds import Build, find_builds
from gridmark.plan.devices import Device, resolve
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
    if not study.libraries:
        return cases_on([], study)
    found: dict[tuple[str, str], Build] = {}

    def builds_on(device: Device, has_drivers: bool) -> list[Build]:
        names = {name for case in study.cases for name in study.libraries_for(case, device.kind)}
        libraries = [library for name, library in study.libraries.items() if name in names]
        libraries = [library for library in libraries if has_drivers or not library.facts.uses_opencl]
        missing = [library for library in libraries if (device.name, library.name) not in found]
        for build in find_builds(device, missing, study.effort.timeout, afresh):
            found[device.name, build.library.name] = build
        return [replace(found[device.name, library.name], device=device) for library in libraries]

    with_opencl = any(library.facts.uses_opencl for library in study.libraries.values())
    with ThreadPoolExecutor(1) as pool:
        devices = pool.submit(resolve, study.devices, with_opencl)
        # Trying an OpenCL driver's compiler takes seconds, in which the other libraries can be probed.
        if with_opencl and all(request.hardware == "cpu" for request in study.devices):
            for device in resolve(study.devices, with_opencl=False):
                builds_on(device, has_drivers=False)
    return cases_on([build for device in devices.result() for build in builds_on(device, has_drivers=True)], study)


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
