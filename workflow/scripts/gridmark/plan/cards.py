"""The GPUs that this process may use, each once, whichever drivers offer it."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gridmark.machine import host
from gridmark.plan.opencl_devices import DRIVER_TIMEOUT_S, OpenClDevice
from gridmark.plan.probes import Probe, ask

# For each runtime: its maker's PCI id, and the variables that hide cards from it.
RUNTIMES = {
    "cuda": (0x10DE, ["CUDA_VISIBLE_DEVICES"]),
    "hip": (0x1002, ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"]),
}


@dataclass(frozen=True)
class Card:
    name: str
    compute_units: int
    memory_bytes: int
    pci_bus: str | None
    runtime: str | None
    driver: str
    opencl: OpenClDevice | None = None


def runtime_cards() -> dict[str, list[Card]]:
    """Of each runtime that works. It is never remembered: a job's cards can change while no file does."""
    probes = [
        Probe(sys.executable, {"operation": "cards", "runtime": each}, {}, host.usable_cpus()) for each in RUNTIMES
    ]
    answers = zip(RUNTIMES, ask(probes, DRIVER_TIMEOUT_S, afresh=True), strict=True)
    return {name: [Card(**each) for each in answer.result] for name, answer in answers if answer.result is not None}


def cards(drivers: Sequence[OpenClDevice], by_runtime: Mapping[str, Sequence[Card]]) -> list[Card]:
    """CUDA's and HIP's in their own order, then those that only OpenCL has, discrete ones first."""
    # Through its maker's driver where PoCL also offers it.
    by_place: dict[object, OpenClDevice] = {}
    for each in sorted(drivers, key=lambda each: (each.integrated, each.driver.startswith("Portable"))):
        if each.kind == "gpu":
            by_place.setdefault(each.pci_bus or (each.loader_entry, each.address), each)
    found = [replace(each, opencl=by_place.pop(each.pci_bus, None)) for own in by_runtime.values() for each in own]
    # An OpenCL driver may offer cards that the job has not been given.
    hidden = [maker for name, (maker, names) in RUNTIMES.items() if name in by_runtime and os.environ.keys() & names]
    return found + [
        Card(each.name, each.compute_units, each.memory_bytes, each.pci_bus, None, each.driver, each)
        for each in by_place.values()
        if each.maker not in hidden
    ]
