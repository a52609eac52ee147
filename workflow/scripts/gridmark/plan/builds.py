"""A library as it is installed for a device, and the keys of its cases."""

import hashlib
import inspect
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

from gridmark import __version__
from gridmark.adapter import Description, Tuning
from gridmark.base.digests import digest, file_digest
from gridmark.config.study import Library
from gridmark.libraries import ADAPTERS
from gridmark.machine import host
from gridmark.plan import tunings, variables
from gridmark.plan.devices import Device
from gridmark.plan.probes import Answer, Probe, ask
from gridmark.prepare import environments
from gridmark.workloads import Case
from gridmark.workloads.model import OUTCOME, outcome_in

# Raise this with any change to how cases are timed or checked that could move a number.
METHOD_VERSION = 2


@dataclass(frozen=True, eq=False)
class Build:
    library: Library
    device: Device
    probe: Probe  # how to start a worker for it
    answer: Answer

    @cached_property
    def description(self) -> Description:
        return Description(**(self.answer.result or {}).get("library", {}))

    @cached_property
    def id(self) -> str:
        recipe = self.library.recipe and file_digest(self.library.recipe) if self.library.facts.is_program else None
        return digest(self.answer.status, self.answer.contents, self._options, self.answer.result, recipe)[:8]

    @property
    def version(self) -> str | None:
        return self.description.version or (f"build {self.id}" if self.answer.status == "ok" else None)

    @property
    def model_dtypes(self) -> list[str]:
        return list((self.answer.result or {}).get("model_dtypes", []))

    def tuned(self, tuning: Tuning) -> Build:
        library = _tuned(self.library, tuning)
        return replace(self, library=library, probe=_probe(library, self.device))

    def key(self, case: Case) -> str:
        text = f"{self._setting} {_workload_code(type(case))} {case.id} {case.origin}"
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return {
            "hardware": self.device.hardware,
            **host.software(),
            **({"gpu_driver": self.device.card.driver} if self.device.card else {}),
            "python": (self.answer.result or {}).get("python"),
            "adapter": Path(self.library.adapter).name,
            "options": self._options,
            "variables": variables.inherited(self.library.facts.variables),
            "threads_read_back": self.description.threads,
            "gridmark": __version__,
            "method": METHOD_VERSION,
        }

    @property
    def _options(self) -> dict[str, Any]:
        """What a path leads to is in the answer's contents."""
        return {name: value for name, value in self.library.options.items() if name != "path"}

    @cached_property
    def _setting(self) -> str:
        return digest(
            METHOD_VERSION,
            self.library.name,
            self.id,
            variables.inherited(self.library.facts.variables),
            self.device.hardware,
            self.device.threads,
            self.device.card and self.device.card.driver,
            host.software()["governor"],
        )


def find_builds(
    device: Device, libraries: Sequence[Library], timeout: float, afresh: bool = False, retry: bool = False
) -> list[Build]:
    libraries = [_tuned(each, tunings.saved(each, device)) for each in libraries]
    probes = [_probe(library, device) for library in libraries]
    absences = [_absence(library, device) for library in libraries]
    present = [each for each, absent in zip(probes, absences, strict=True) if not absent]
    # The cached answer for a GPU could be about a card that this job has not been given.
    asked = iter(ask(present, timeout, afresh or device.kind == "gpu", retry))
    answers = [Answer("unavailable", reason, None, "", {}, {}, "") if reason else next(asked) for reason in absences]
    return list(map(Build, libraries, repeat(device), probes, answers))


def _absence(library: Library, device: Device) -> str | None:
    """Why its environment is not there."""
    if not (recipe := environments.recipe_of(library, device.has_cuda)):
        return None
    if not ((folder := environments.folder_of(recipe)) / OUTCOME).exists():
        return f"its environment, {recipe.name}, is built by the first run that needs it"
    return failure.reason if (failure := outcome_in(folder)) else None


def _tuned(library: Library, tuning: Tuning) -> Library:
    return replace(library, options=library.options | {"tuning": tuning}) if tuning else library


def _probe(library: Library, device: Device) -> Probe:
    opencl = device.opencl if library.facts.uses_opencl else None
    target = {"kind": device.kind, "threads": device.threads, "opencl_address": opencl and opencl.address}
    if device.pci_bus:
        target["pci_bus"] = device.pci_bus
    settings = variables.inherited(library.facts.variables) | variables.for_cpus(device.cpus)
    if opencl:
        settings["OCL_ICD_VENDORS"] = opencl.loader_entry
    files = [] if library.adapter in ADAPTERS else [library.adapter]
    if "path" in library.options:
        files.append(library.options["path"])
    recipe = environments.recipe_of(library, device.has_cuda)
    python = environments.interpreter(environments.folder_of(recipe)) if recipe else library.python or sys.executable
    options = library.options
    if library.facts.is_program:  # its environment is the program's, and may have no Python that a worker could use
        options, python = options | {"prefix": str(Path(python).parents[1])}, sys.executable
        files.append(f"{options['prefix']}/bin/{options['arguments'][0]}")
    request = {"operation": "load", "adapter": library.adapter, "options": options, "target": target}
    return Probe(python, request, settings, device.cpus, files)


@cache
def _workload_code(workload: type[Case]) -> str:
    """Its own file, and those of the package that it draws on."""
    modules, waiting = set(), [workload.__module__]
    while waiting:
        if (name := waiting.pop()) not in modules and name.startswith("gridmark.workloads."):
            modules.add(name)
            waiting += [str(getattr(each, "__module__", "")) for each in vars(sys.modules[name]).values()]
    return digest([Path(inspect.getfile(sys.modules[name])).read_text(encoding="utf-8") for name in sorted(modules)])
