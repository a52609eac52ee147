"""What NVIDIA's management library tells of a card.

NVML ignores CUDA_VISIBLE_DEVICES, so a card is found by its UUID. No worker of a library imports this.
"""

from collections.abc import Callable
from functools import cache
from typing import Any
from uuid import UUID

import pynvml

from gridmark.base.card_ids import CardId
from gridmark.drivers import gpu_runtimes

# The reasons for a low clock that count as throttling: all but being idle or set low.
THROTTLING = (
    pynvml.nvmlClocksEventReasonSwPowerCap
    | pynvml.nvmlClocksEventReasonHwSlowdown
    | pynvml.nvmlClocksEventReasonSwThermalSlowdown
    | pynvml.nvmlClocksEventReasonHwThermalSlowdown
    | pynvml.nvmlClocksEventReasonHwPowerBrakeSlowdown
)


def cuda_cards() -> list[dict[str, Any]] | None:
    """CUDA's cards, with the driver's full version where NVML tells it."""
    cards = gpu_runtimes.cards("cuda")
    return cards and [card | {"driver": _driver() or card["driver"]} for card in cards]


def _driver() -> str | None:
    version = _read(pynvml.nvmlSystemGetDriverVersion)
    return f"NVIDIA {version}" if version else None


def handle_of(card: CardId) -> Any | None:
    """None if NVML is absent or does not know the card. A MIG slice's handle tells nothing of the whole card."""
    names = [f"{kind}-{UUID(card.uuid)}" for kind in ("GPU", "MIG")] if card.uuid else []
    handles = [_read(pynvml.nvmlDeviceGetHandleByUUID, name) for name in names]
    if card.pci_bus:
        handles.append(_read(pynvml.nvmlDeviceGetHandleByPciBusId, card.pci_bus))
    return next((handle for handle in handles if handle is not None), None)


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
