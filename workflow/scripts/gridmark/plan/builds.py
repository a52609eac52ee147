"""A library as it is installed for a device, and the keys of its cases."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from gridmark import __version__
from gridmark.adapter import Description, Tuning
from gridmark.base.digests import digest, file_digest
from gridmark.config.study import Library
from gridmark.machine import host
from gridmark.plan import kernels, tunings, variables
from gridmark.plan.devices import Device
from gridmark.plan.gpu_recipes import recipe_for
from gridmark.plan.probes import Answer, Probe, ask
from gridmark.plan.reads import Reader
from gridmark.prepare import environments
from gridmark.prepare.steps import Step, environment_step
from gridmark.workloads import Case

# Raise this with any change to how cases are timed or checked that could move a number.
METHOD_VERSION = 4


@dataclass(frozen=True, eq=False)
class Build:
    """It holds all that its keys need, so that a cluster's login node can make them for another machine."""

    library: Library
    device: Device
    probe: Probe  # how to start a worker for it
    answer: Answer
    variables: dict[str, str]  # the user's environment variables that steer the library
    software: dict[str, Any]  # the operating system and its settings, and the kinds of core that are used
    pending_environment: Step | None = None  # if its environment is missing, or failed to build

    @cached_property
    def description(self) -> Description:
        return Description(**self._loaded.get("library", {}))

    @cached_property
    def id(self) -> str:
        recipe = self.library.recipe and file_digest(self.library.recipe) if self.library.facts.is_program else None
        answer = self.answer
        return digest(answer.status, answer.contents, self._options, answer.result, recipe, answer.set_variables)[:8]

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.probe.files, self.answer.files, self.answer.prefix, self.library.facts.is_program)

    def load_request(self, is_first_round: bool) -> dict[str, Any]:
        """For a worker that is to measure. A build that was not probed has no key, so it need not be watched."""
        return {**self.probe.request, "watcher": self.reader.watcher(is_first_round and bool(self.answer.result))}

    @property
    def version(self) -> str | None:
        return self.description.version or (f"build {self.id}" if self.answer.status == "ok" else None)

    @property
    def fallback(self) -> str | None:
        return kernels.fallback_of(self.description, self.device.hardware.get("instruction_sets", ()))

    @property
    def state(self) -> str:
        return "usable" if self.answer.status == "ok" else self.answer.status

    @property
    def may_run(self) -> bool:
        return self.answer.status == "ok" or self.pending_environment is not None

    def has_method_for(self, case: Case) -> bool:
        """Whether the adapter has a method named after the case's workload, and computes in its dtype."""
        return case.workload in self._loaded.get("methods", []) and case.suits(self._loaded["dtypes"])

    def tuned(self, tuning: Tuning) -> Self:
        library = _tuned(self.library, tuning)
        return replace(self, library=library, probe=_probe(library, self.device))

    def key(self, case: Case) -> str:
        text = f"{self._setting} {_workload_code(type(case))} {case.id} {case.origin}"
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return {
            "hardware": self.device.hardware,
            **self.software,
            **({"gpu_driver": self.device.card.driver} if self.device.card else {}),
            "python": self._loaded.get("python"),
            "adapter": Path(self.library.adapter).name,
            "options": self._options,
            "definition": self.library.definition,
            "variables": self.variables,
            "fallback": self.fallback,
            "threads_read_back": self.description.threads,
            "gridmark": __version__,
            "method": METHOD_VERSION,
        }

    @property
    def _loaded(self) -> dict[str, Any]:
        """What the worker reported when it loaded the library."""
        return self.answer.result or {}

    @property
    def _options(self) -> dict[str, Any]:
        """Without `path`: a key follows the content of the file, which is in the answer, and not where it lies."""
        return {name: value for name, value in self.library.options.items() if name != "path"}

    @cached_property
    def _setting(self) -> str:
        return digest(
            METHOD_VERSION,
            self.library.name,
            self.id,
            self.variables,
            self.device.hardware,
            self.device.threads,
            self.device.card and self.device.card.driver,
            self.software["governor"],
            self.software.get("cores"),
        )


def find_builds(
    device: Device, libraries: Sequence[Library], timeout: float, afresh: bool = False, retry: bool = False
) -> list[Build]:
    """Probe each library on a device. `afresh` and `retry` are as for `ask`."""
    # A remembered answer for a GPU could be about a card that this job has not been given.
    afresh = afresh or device.kind == "gpu"

    def probed(some: Sequence[Library]) -> list[Build]:
        return _builds(device, some, lambda probes: ask(probes, timeout, afresh, retry))

    return [_on_best_kernel(build, probed) for build in probed(libraries)]


def _on_best_kernel(build: Build, probed: Callable[[Sequence[Library]], list[Build]]) -> Build:
    """If the library has fallen back to a slower kernel, try its own way to choose a better one."""
    library, flags = build.library, build.device.hardware.get("instruction_sets", ())
    if not (choice := kernels.better_kernel(build.description, flags, library.variables)):
        return build
    (steered,) = probed([replace(library, variables=library.variables | choice)])
    return steered if steered.answer.status == "ok" and not steered.fallback else build


def unprobed_builds(device: Device, libraries: Sequence[Library]) -> list[Build]:
    """For measurements that need no key. Their first round finds out whether a library loads."""
    return _builds(device, libraries, lambda probes: [Answer("ok", None, None, "", {}, {}, "")] * len(probes))


def _builds(
    device: Device, libraries: Sequence[Library], answer_all: Callable[[list[Probe]], list[Answer]]
) -> list[Build]:
    libraries = [_tuned(library, tunings.saved(library, device)) for library in libraries]
    probes = [_probe(library, device) for library in libraries]
    unready = [_without_environment(library, device) for library in libraries]
    answers = iter(answer_all([probe for probe, (answer, _) in zip(probes, unready, strict=True) if not answer]))
    software, builds = host.software(device.cpus), []
    for library, probe, (answer, step) in zip(libraries, probes, unready, strict=True):
        answer = answer or next(answers)
        builds.append(Build(library, device, probe, answer, variables.of(library), software, step))
    return builds


def _without_environment(library: Library, device: Device) -> tuple[Answer | None, Step | None]:
    """If the library has no environment to be probed in: the answer that says why, and any step that builds one."""
    recipe, reason = recipe_for(library, device.card)
    step = next(environment_step(recipe).pending(), None) if recipe else None
    if recipe and step:
        unbuilt = f"its environment, {environments.with_size(recipe)}, is built by the first run that needs it"
        reason = step.failure.reason if step.has_ended and step.failure else unbuilt
    return Answer("unavailable", reason, None, "", {}, {}, "") if reason else None, step


def _tuned(library: Library, tuning: Tuning) -> Library:
    return replace(library, options=library.options | {"tuning": tuning}) if tuning else library


def _probe(library: Library, device: Device) -> Probe:
    opencl = device.opencl if library.facts.uses_opencl else None
    target = {"kind": device.kind, "threads": device.threads, "opencl_address": opencl and opencl.address}
    target |= device.card_fields
    settings = variables.for_cpus(device.cpus) | variables.of(library)
    if opencl:
        settings["OCL_ICD_VENDORS"] = opencl.loader_entry
    files = [] if library.is_built_in else [library.adapter]
    if "path" in library.options:
        files.append(library.options["path"])
    recipe = recipe_for(library, device.card).recipe
    python = environments.interpreter(environments.folder_of(recipe)) if recipe else library.python or sys.executable
    options = library.options
    if library.facts.is_program:  # the environment is the program's, and may have no Python that a worker could use
        options, python = options | {"prefix": str(Path(python).parents[1])}, sys.executable
        files.append(f"{options['prefix']}/bin/{options['arguments'][0]}")
    request: dict[str, Any] = {"operation": "load", "adapter": library.adapter, "options": options, "target": target}
    if files:
        request["guarded"] = True
    return Probe(python, request, settings, device.cpus, files, opens_gpu=device.kind == "gpu", name=library.name)


@cache
def _workload_code(workload: type[Case]) -> str:
    """A digest of the workload's source file, and of the other files in workloads/ that it uses."""
    modules, waiting = set(), [workload.__module__]
    while waiting:
        if (name := waiting.pop()) not in modules and name.startswith("gridmark.workloads."):
            modules.add(name)
            waiting += [str(getattr(value, "__module__", "")) for value in vars(sys.modules[name]).values()]
    return digest([Path(inspect.getfile(sys.modules[name])).read_text(encoding="utf-8") for name in sorted(modules)])
