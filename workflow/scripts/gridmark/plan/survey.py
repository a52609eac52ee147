"""What a study comes to on one machine: its devices, its libraries' builds, and the key of each case."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gridmark.base.errors import say
from gridmark.config.study import Library, Study
from gridmark.plan.builds import Build, find_builds
from gridmark.plan.devices import Device, resolve
from gridmark.plan.model_checks import check_models
from gridmark.plan.programs import filled
from gridmark.prepare import environments
from gridmark.prepare import steps as preparation
from gridmark.prepare.steps import Step
from gridmark.workloads import Case
from gridmark.workloads.commands import Command
from gridmark.workloads.model import Model


class Wanted(NamedTuple):
    """One case on one library on one device."""

    case: Case
    build: Build
    key: str


class Survey(NamedTuple):
    builds: list[Build]
    wanted: list[Wanted]
    steps: dict[str, Step | None]  # by key: the last that a model needs

    @property
    def devices(self) -> list[Device]:
        return list({each.device.name: each.device for each in self.builds}.values())


def survey(study: Study, afresh: bool = False, installs: bool = False) -> Survey:
    """Of this machine. If it `installs`, it first builds the environments that the libraries lack."""
    libraries, timeout, builds = list(study.libraries.values()), study.effort.timeout, []
    weights = check_models(study)
    for device in resolve(study.devices, any(each.facts.uses_opencl for each in libraries)) if libraries else []:
        own = {name for case, names in study.cases.items() if _is_for(study, case, device) for name in names}
        if installs:
            install([each for each in libraries if each.name in own], device.has_cuda)
        builds += find_builds(device, [each for each in libraries if each.name in own], timeout, afresh)
    return survey_of(study, builds, weights)


def survey_of(study: Study, builds: Sequence[Build], weights: dict[str, list[str]]) -> Survey:
    found = Survey(list(builds), [], {})
    for device in found.devices:
        by_name = {each.library.name: each for each in builds if each.device.name == device.name}
        for case, names in study.cases.items():
            for build in (by_name[name] for name in names if name in by_name and _is_for(study, case, device)):
                own: Case = case
                if isinstance(case, Model):
                    own, step = preparation.located(case, build, weights.get(case.source, []))
                    found.steps[build.key(own)] = step
                elif isinstance(case, Command):
                    own = filled(case, build)
                found.wanted.append(Wanted(own, build, build.key(own)))
    return found


def joined(surveys: Iterable[Survey]) -> Survey:
    """Of several machines. Where two names turn out to mean one system, the first has it."""
    whole = Survey([], [], {})
    for each in surveys:
        known = {(device.system, device.threads) for device in whole.devices}
        new = [build for build in each.builds if (build.device.system, build.device.threads) not in known]
        whole.builds.extend(new)
        whole.wanted.extend(wanted for wanted in each.wanted if wanted.build in new)
        whole.steps.update(each.steps)
    return whole


def install(libraries: Iterable[Library], has_cuda: bool) -> None:
    recipes = filter(None, dict.fromkeys(environments.recipe_of(each, has_cuda) for each in libraries))
    for step in preparation.pending(map(preparation.environment_step, recipes)):
        say(f"building the environment {step.folder.name}, once; it may take minutes")
        preparation.take(step, timeout=0)


def _is_for(study: Study, case: Case, device: Device) -> bool:
    return study.only_on.get(case, device.kind) == device.kind
