"""The GPUs that this process may use, each once, whichever drivers offer it."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from gridmark.base.card_ids import CardId, index_of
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
    uuid: str | None = None
    runtime_version: int | None = None  # the newest that the driver supports: 12040 for CUDA 12.4
    architecture: str | None = None  # such as sm_90 or gfx90a

    @property
    def id(self) -> CardId:
        return CardId(self.uuid, self.pci_bus)


def runtime_cards() -> dict[str, list[Card]]:
    """The cards of each runtime that works. This is never cached: a job's cards can change while no file does."""
    requests = [calling("gridmark.drivers.nvml:cuda_cards"), calling("gridmark.drivers.gpu_runtimes:cards", "hip")]
    probes = [Probe(sys.executable, request, {}, host.usable_cpus(), opens_gpu=True) for request in requests]
    answers = zip(RUNTIMES, ask(probes, DRIVER_TIMEOUT_S, afresh=True), strict=True)
    return {name: [Card(**card) for card in answer.result] for name, answer in answers if answer.result is not None}


def cards(drivers: Sequence[OpenClDevice], by_runtime: Mapping[str, Sequence[Card]]) -> list[Card]:
    """List CUDA's and HIP's cards in their own order, then those that only OpenCL has, discrete ones first."""
    # Where PoCL also offers a card, use its maker's driver.
    offered: list[OpenClDevice] = []
    for device in sorted(drivers, key=lambda device: (device.integrated, device.driver.startswith("Portable"))):
        others = [other.id for other in offered if other.loader_entry != device.loader_entry]
        if device.kind == "gpu" and index_of(device.id, others) is None:
            offered.append(device)
    found = []
    for card in chain(*by_runtime.values()):
        index = index_of(card.id, [device.id for device in offered])
        found.append(card if index is None else replace(card, opencl=offered.pop(index)))
    # An OpenCL driver may offer cards that a ..._VISIBLE_DEVICES variable has hidden from this job.
    hidden = [maker for name, (maker, names) in RUNTIMES.items() if name in by_runtime and os.environ.keys() & names]
    return found + [_only_in_opencl(device) for device in offered if device.maker not in hidden]


def _only_in_opencl(device: OpenClDevice) -> Card:
    sizes = device.compute_units, device.memory_bytes
    return Card(device.name, *sizes, device.pci_bus, None, device.driver, device, device.uuid)
