"""What NVIDIA's management library tells of a card. It ignores CUDA_VISIBLE_DEVICES, so a card goes by its address."""

import ctypes
from ctypes import byref, c_uint, c_ulonglong, c_void_p
from functools import cache
from typing import Any

FILE = "libnvidia-ml.so.1"
# The values of its enumerations.
SM_CLOCK, MEMORY_CLOCK, GPU_SENSOR, TOO_MANY_TO_LIST = 1, 2, 0, 7
# Of its reasons for a low clock, those other than being idle or set so: power cap, slowdown, heat and power brake.
THROTTLING = 0x4 | 0x8 | 0x20 | 0x40 | 0x80


@cache
def _library() -> ctypes.CDLL:
    if (library := ctypes.CDLL(FILE)).nvmlInit_v2():
        raise OSError("NVML does not start")
    return library


def driver() -> str | None:
    try:
        failed = _library().nvmlSystemGetDriverVersion(version := ctypes.create_string_buffer(80), len(version))
    except OSError:
        return None
    return None if failed else f"NVIDIA {version.value.decode()}"


def card_at(pci_bus: str | None) -> c_void_p:
    if _library().nvmlDeviceGetHandleByPciBusId_v2(f"{pci_bus}:00.0".encode(), byref(card := c_void_p())):
        raise OSError("NVML does not know this card")
    return card


def joules(card: c_void_p) -> float:
    if _library().nvmlDeviceGetTotalEnergyConsumption(card, byref(millijoules := c_ulonglong())):
        raise OSError("the card has no energy counter")
    return millijoules.value / 1e3


def state(card: c_void_p) -> dict[str, Any]:
    """None for whatever the card does not tell."""

    def read(name: str, *arguments: int, kind: Any = c_uint) -> int | None:
        return None if _library()[f"nvmlDeviceGet{name}"](card, *arguments, byref(found := kind())) else found.value

    status = _library().nvmlDeviceGetComputeRunningProcesses_v3(card, byref(processes := c_uint()), None)
    reasons = read("CurrentClocksThrottleReasons", kind=c_ulonglong)
    return {
        "gpu_clock_mhz": read("ClockInfo", SM_CLOCK),
        "gpu_memory_clock_mhz": read("ClockInfo", MEMORY_CLOCK),
        "gpu_temperature_c": read("Temperature", GPU_SENSOR),
        "gpu_throttled": None if reasons is None else bool(reasons & THROTTLING),
        # By count, since a container's process ids are not the host's.
        "gpu_other_processes": max(0, processes.value - 1) if status in (0, TOO_MANY_TO_LIST) else None,
    }
