"""What NVIDIA's management library tells of a card.

NVML ignores CUDA_VISIBLE_DEVICES, so a card is found by its PCI address. No worker of a library imports this.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import pynvml

# The reasons for a low clock that count as throttling: all but being idle or set low.
THROTTLING = (
    pynvml.nvmlClocksEventReasonSwPowerCap
    | pynvml.nvmlClocksEventReasonHwSlowdown
    | pynvml.nvmlClocksEventReasonSwThermalSlowdown
    | pynvml.nvmlClocksEventReasonHwThermalSlowdown
    | pynvml.nvmlClocksEventReasonHwPowerBrakeSlowdown
)


def driver() -> str | None:
    version = _read(pynvml.nvmlSystemGetDriverVersion)
    return f"NVIDIA {version}" if version else None


def card_at(pci_bus: str | None) -> Any | None:
    """NVML's handle of a card, or None if NVML is absent or does not know it."""
    return _read(pynvml.nvmlDeviceGetHandleByPciBusId, f"{pci_bus}:00.0")


def millijoules(card: Any) -> int | None:
    """The energy that the card has used since its driver was loaded."""
    counter: int | None = _read(pynvml.nvmlDeviceGetTotalEnergyConsumption, card)
    return counter


def state(card: Any) -> dict[str, Any]:
    """The card's fields of a visit's record, with None for whatever it does not tell."""
    # These two calls have successors, which the drivers of many clusters lack.
    reasons = _read(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons, card)
    temperature = _read(pynvml.nvmlDeviceGetTemperature, card, pynvml.NVML_TEMPERATURE_GPU)
    processes = _read(pynvml.nvmlDeviceGetComputeRunningProcesses, card)
    return {
        "gpu_clock_mhz": _read(pynvml.nvmlDeviceGetClockInfo, card, pynvml.NVML_CLOCK_SM),
        "gpu_memory_clock_mhz": _read(pynvml.nvmlDeviceGetClockInfo, card, pynvml.NVML_CLOCK_MEM),
        "gpu_temperature_c": temperature,
        "gpu_throttled": None if reasons is None else bool(reasons & THROTTLING),
        # Count them and take one off for the worker: a container's process ids are not the host's.
        "gpu_other_processes": None if processes is None else max(0, len(processes) - 1),
    }


def _read(function: Callable[..., Any], *arguments: object) -> Any | None:
    try:
        _initialise()
        return function(*arguments)
    except pynvml.NVMLError:
        return None


@cache
def _initialise() -> None:
    pynvml.nvmlInit()
