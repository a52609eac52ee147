"""The cards that CUDA and HIP offer this process. Each applies its own ..._VISIBLE_DEVICES, MIG included."""

import ctypes
from contextlib import suppress
from ctypes import byref, c_int, c_size_t, create_string_buffer
from typing import Any, NamedTuple

from gridmark.drivers import nvml

NO_DEVICE = 100


class Runtime(NamedTuple):
    files: tuple[str, ...]
    prefix: str
    total_memory: str
    counter: str
    units: int  # the attribute that is the number of multiprocessors


RUNTIMES = {
    "cuda": Runtime(("libcuda.so.1",), "cu", "cuDeviceTotalMem_v2", "cuDeviceGetCount", 16),
    "hip": Runtime(
        ("libamdhip64.so", "/opt/rocm/lib/libamdhip64.so"), "hip", "hipDeviceTotalMem", "hipGetDeviceCount", 63
    ),
}


def cards(name: str) -> list[dict[str, Any]] | None:
    """In the runtime's order. None if it is not installed, or does not work."""
    runtime = RUNTIMES[name]
    for file in runtime.files:
        with suppress(OSError):
            library = ctypes.CDLL(file)
            if status := library[f"{runtime.prefix}Init"](0):
                return [] if status == NO_DEVICE else None
            library[runtime.counter](byref(count := c_int()))
            return [_card(library, name, ordinal) for ordinal in range(count.value)]
    return None


def _card(library: ctypes.CDLL, name: str, ordinal: int) -> dict[str, Any]:
    runtime, (product, bus) = RUNTIMES[name], (create_string_buffer(256) for _ in range(2))
    device, units, version, memory = c_int(), c_int(), c_int(), c_size_t()
    library[f"{runtime.prefix}DeviceGet"](byref(device), ordinal)
    library[f"{runtime.prefix}DeviceGetName"](product, len(product), device)
    library[f"{runtime.prefix}DeviceGetPCIBusId"](bus, len(bus), device)
    library[f"{runtime.prefix}DeviceGetAttribute"](byref(units), runtime.units, device)
    library[f"{runtime.prefix}DriverGetVersion"](byref(version))
    library[runtime.total_memory](byref(memory), device)
    domain, number = (int(each, 16) for each in bus.value.split(b":")[:2])
    return {
        "name": product.value.decode().strip(),
        "compute_units": units.value,
        "memory_bytes": memory.value,
        "pci_bus": f"{domain:04x}:{number:02x}",
        "runtime": name,
        "driver": (name == "cuda" and nvml.driver()) or f"{name.upper()} {version.value}",
    }
