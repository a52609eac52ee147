"""The GPUs that this process may use, each once, whichever drivers offer it."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from gridmark.machine import host
from gridmark.plan.opencl_devices import DRIVER_TIMEOUT_S, OpenClDevice
from gridmark.plan.probes import Probe, ask, calling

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
    """The cards of each runtime that works. This is never cached: a job's cards can change while no file does."""
    requests = (calling("gridmark.drivers.gpu_runtimes:cards", name) for name in RUNTIMES)
    probes = [Probe(sys.executable, request, {}, host.usable_cpus()) for request in requests]
    answers = zip(RUNTIMES, ask(probes, DRIVER_TIMEOUT_S, afresh=True), strict=True)
    return {name: [Card(**card) for card in answer.result] for name, answer in answers if answer.result is not None}


def cards(drivers: Sequence[OpenClDevice], by_runtime: Mapping[str, Sequence[Card]]) -> list[Card]:
    """List CUDA's and HIP's cards in their own order, then those that only OpenCL has, discrete ones first."""
    # Where PoCL also offers a card, use its maker's driver.
    by_address: dict[object, OpenClDevice] = {}
    for device in sorted(drivers, key=lambda device: (device.integrated, device.driver.startswith("Portable"))):
        if device.kind == "gpu":
            by_address.setdefault(device.pci_bus or (device.loader_entry, device.address), device)
    found = [replace(card, opencl=by_address.pop(card.pci_bus, None)) for card in chain(*by_runtime.values())]
    # An OpenCL driver may offer cards that a ..._VISIBLE_DEVICES variable has hidden from this job.
    hidden = [maker for name, (maker, names) in RUNTIMES.items() if name in by_runtime and os.environ.keys() & names]
    return found + [
        Card(device.name, device.compute_units, device.memory_bytes, device.pci_bus, None, device.driver, device)
        for device in by_address.values()
        if device.maker not in hidden
    ]
