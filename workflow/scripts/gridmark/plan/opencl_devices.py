"""Finding OpenCL drivers. Each is opened in a process of its own: two builds of PoCL in one corrupt its heap."""

import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from gridmark.base.card_ids import CardId
from gridmark.libraries import OPENCL
from gridmark.machine import host
from gridmark.plan.probes import Probe, ask, calling
from gridmark.plan.variables import inherited

SYSTEM_VENDORS = Path("/etc/OpenCL/vendors")
# NVIDIA's containers often have this driver, but no .icd file that registers it.
NVIDIA_DRIVER = "libnvidia-opencl.so.1"
DRIVER_TIMEOUT_S = 120


@dataclass(frozen=True)
class OpenClDevice:
    loader_entry: str  # the value of OCL_ICD_VENDORS that loads its driver and no other
    address: str
    kind: str
    name: str
    driver: str
    compute_units: int
    memory_bytes: int
    integrated: bool
    problem: str | None
    maker: int = 0  # its PCI id
    uuid: str | None = None

    @property
    def pci_bus(self) -> str | None:
        kind, _, bus = self.address.partition(":")
        return bus if kind == "pci" else None

    @property
    def id(self) -> CardId:
        return CardId(self.uuid, self.pci_bus)


def loader_entries(has_cuda: bool = False) -> list[str]:
    """The OpenCL drivers, most preferred first: this environment's drivers, then the system's.

    OCL_ICD_VENDORS replaces both.
    """
    if chosen := os.environ.get("OCL_ICD_VENDORS"):
        return [str(path) for path in sorted(Path(chosen).glob("*.icd"))] if Path(chosen).is_dir() else [chosen]
    pyopencl = importlib.util.find_spec("pyopencl")
    found = [
        *Path(sys.prefix, "etc/OpenCL/vendors").glob("pocl.icd"),
        *(Path(pyopencl.origin).parent.glob(".libs/*.icd") if pyopencl and pyopencl.origin else []),
        *Path(sys.prefix, "lib").glob("libintelocl.so"),  # the .icd file of its wheel names a wrong path
        *sorted(SYSTEM_VENDORS.glob("*.icd")),
    ]
    is_registered = any("nvidia" in path.name for path in found)
    return list(dict.fromkeys(map(str, found))) + ([NVIDIA_DRIVER] if has_cuda and not is_registered else [])


def opencl_devices(afresh: bool, has_cuda: bool = False) -> list[OpenClDevice]:
    """Ask `afresh` for GPUs: which of them a job may use can change while no file does."""
    entries = loader_entries(has_cuda)
    probes = [
        Probe(
            sys.executable,
            calling("gridmark.drivers.opencl:survey"),
            inherited(OPENCL) | {"OCL_ICD_VENDORS": entry},
            host.usable_cpus(),
            opens_gpu=afresh,
        )
        for entry in entries
    ]
    answers = ask(probes, DRIVER_TIMEOUT_S, afresh)
    return [
        OpenClDevice(entry, **device)
        for entry, answer in zip(entries, answers, strict=True)
        for device in answer.result or []
    ]
