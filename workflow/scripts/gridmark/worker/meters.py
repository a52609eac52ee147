"""What a call costs besides time: memory and energy; and the state of the card."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gridmark.adapter import Target
from gridmark.drivers import nvml

POWERCAP = Path("/sys/class/powercap")


def resident_bytes(field: str = "VmRSS") -> int:
    """This process's memory without the arena, which is gridmark's and not the library's."""
    sizes = dict(re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text()))
    return (int(sizes.get(field, 0)) - int(sizes.get("RssShmem", 0))) * 1024


def reset_peak_memory() -> None:
    with suppress(OSError):  # some sandboxes have no such file
        Path("/proc/self/clear_refs").write_text("5")


class EnergyMeter(NamedTuple):
    # Starts a reading, and returns the function that gives the joules used since.
    start: Callable[[], Callable[[], float]]
    # A reading must last many updates of the counter, which come each millisecond from RAPL but may be a
    # tenth of a second apart from NVML.
    window_s: float


def energy_meter(target: Target) -> EnergyMeter | None:
    """Most systems let only root read RAPL, and only NVIDIA's cards have NVML."""
    try:
        meter = _rapl() if target.kind == "cpu" else _nvml(target.pci_bus)
        meter.start()()
    except OSError:
        return None
    return meter


def _rapl() -> EnergyMeter:
    """Whole processor packages. Their sub-zones and `psys` overlap with them."""
    zones = [each.parent for each in POWERCAP.glob("intel-rapl:*/name") if each.read_text().startswith("package")]
    if not zones:
        raise OSError("no RAPL")

    def read(name: str) -> list[int]:
        return [int((zone / name).read_text()) for zone in zones]

    def start() -> Callable[[], float]:
        ranges, before = read("max_energy_range_uj"), read("energy_uj")
        return lambda: sum((b - a) % wrap for a, b, wrap in zip(before, read("energy_uj"), ranges, strict=True)) / 1e6

    return EnergyMeter(start, 0.05)


def _nvml(pci_bus: str | None) -> EnergyMeter:
    card = nvml.card_at(pci_bus)

    def start() -> Callable[[], float]:
        before = nvml.joules(card)
        return lambda: nvml.joules(card) - before

    return EnergyMeter(start, 1)


def card_state(target: Target) -> dict[str, Any]:
    with suppress(OSError):
        return nvml.state(nvml.card_at(target.pci_bus)) if target.kind == "gpu" else {}
    return {}
