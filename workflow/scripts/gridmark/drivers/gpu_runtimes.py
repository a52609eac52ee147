"""The cards that CUDA and HIP offer this process. The runtimes apply *_VISIBLE_DEVICES and MIG."""

import ctypes
from contextlib import suppress
from ctypes import byref, c_int, c_size_t, create_string_buffer
from typing import Any, NamedTuple

from gridmark.drivers import nvml

NO_DEVICE = 100


class Runtime(NamedTuple):
    """Where the C interfaces of CUDA and HIP differ."""

    files: tuple[str, ...]
    prefix: str  # of its functions' names
    memory_function: str
    count_function: str
    units_attribute: int  # the device attribute that holds the number of multiprocessors


RUNTIMES = {
    "cuda": Runtime(("libcuda.so.1",), "cu", "cuDeviceTotalMem_v2", "cuDeviceGetCount", 16),
    "hip": Runtime(
        ("libamdhip64.so", "/opt/rocm/lib/libamdhip64.so"), "hip", "hipDeviceTotalMem", "hipGetDeviceCount", 63
    ),
}


def cards(name: str) -> list[dict[str, Any]] | None:
    """The cards of the runtime `cuda` or `hip`, in its order. None if it is not installed or does not start."""
    runtime = RUNTIMES[name]
    for file in runtime.files:
        with suppress(OSError):
            library = ctypes.CDLL(file)
            if status := library[f"{runtime.prefix}Init"](0):
                return [] if status == NO_DEVICE else None
            library[runtime.count_function](byref(count := c_int()))
            return [_card(library, name, ordinal) for ordinal in range(count.value)]
    return None


def _card(library: ctypes.CDLL, name: str, ordinal: int) -> dict[str, Any]:
    runtime, product, bus = RUNTIMES[name], create_string_buffer(256), create_string_buffer(256)
    device, units, version, memory = c_int(), c_int(), c_int(), c_size_t()
    library[f"{runtime.prefix}DeviceGet"](byref(device), ordinal)
    library[f"{runtime.prefix}DeviceGetName"](product, len(product), device)
    library[f"{runtime.prefix}DeviceGetPCIBusId"](bus, len(bus), device)
    library[f"{runtime.prefix}DeviceGetAttribute"](byref(units), runtime.units_attribute, device)
    library[f"{runtime.prefix}DriverGetVersion"](byref(version))
    library[runtime.memory_function](byref(memory), device)
    domain, number = (int(part, 16) for part in bus.value.split(b":")[:2])
    driver = nvml.driver() if name == "cuda" else None
    return {
        "name": product.value.decode().strip(),
        "compute_units": units.value,
        "memory_bytes": memory.value,
        "pci_bus": f"{domain:04x}:{number:02x}",
        "runtime": name,
        "driver": driver or f"{name.upper()} {version.value}",
    }
