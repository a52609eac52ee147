"""The devices of the one OpenCL driver that this process has loaded."""

import ctypes
from pathlib import Path
from typing import Any

import pyopencl as cl

from gridmark.machine import linux

PCI_BUS_INFO = 0x410F


def loader_path() -> str | None:
    """The file of the ICD loader that pyopencl calls. Its wheels bring their own, under a mangled name."""

    def entry_point(path: str) -> int | None:
        return ctypes.cast(ctypes.CDLL(path).clGetPlatformIDs, ctypes.c_void_p).value

    # Another package may have loaded a second loader. Looking up a symbol in pyopencl finds that of its own.
    loaders = (path for path in linux.loaded_shared_objects() if Path(path).name.startswith("libOpenCL"))
    return next((path for path in loaders if entry_point(path) == entry_point(cl._cl.__file__)), None)


def kind_of(device: cl.Device) -> str:
    # Simulators claim every type at once, and a software renderer is not a GPU.
    if device.type & cl.device_type.CPU:
        return "cpu"
    return "gpu" if device.type & cl.device_type.GPU else "other"


def driver_of(device: cl.Device) -> str:
    return f"{device.platform.name.strip()} {device.driver_version.strip()}"


def pci_address(device: cl.Device) -> str | None:
    """A card's PCI address. Unlike its index in a list, that is the same for every driver and process."""
    extensions = device.extensions.split()
    if "cl_nv_device_attribute_query" in extensions:
        return f"pci:{device.pci_domain_id_nv:04x}:{device.pci_bus_id_nv:02x}"
    if "cl_amd_device_attribute_query" in extensions and kind_of(device) == "gpu":
        return f"pci:0000:{device.topology_amd.bus & 0xFF:02x}"
    if "cl_khr_pci_bus_info" in extensions and kind_of(device) == "gpu":  # pyopencl has no query for this
        found, ask = (ctypes.c_uint * 4)(), ctypes.CDLL(cl._cl.__file__).clGetDeviceInfo
        if not ask(ctypes.c_void_p(device.int_ptr), PCI_BUS_INFO, ctypes.c_size_t(ctypes.sizeof(found)), found, None):
            return f"pci:{found[0]:04x}:{found[1]:02x}"
    return None


def devices_by_address() -> dict[str, cl.Device]:
    """All devices by PCI address. One with no address, or with an earlier device's, is keyed by its position."""
    found: dict[str, cl.Device] = {}
    for platform in cl.get_platforms():
        for device in platform.get_devices():
            address = pci_address(device)
            found[address if address and address not in found else f"position:{len(found)}"] = device
    return found


def survey() -> list[dict[str, Any]]:
    return [
        {
            "address": address,
            "kind": kind_of(device),
            "name": device.name.strip(),
            "driver": driver_of(device),
            "compute_units": device.max_compute_units,
            "memory_bytes": device.global_mem_size,
            "integrated": bool(device.host_unified_memory),
            "maker": device.vendor_id,
            "problem": _compiler_problem(device) if kind_of(device) == "cpu" else None,
        }
        for address, device in devices_by_address().items()
    ]


def _compiler_problem(device: cl.Device) -> str | None:
    """The error from compiling a trivial kernel, if any. An old driver lists a new CPU but cannot compile for it."""
    try:
        cl.Program(cl.Context([device]), "__kernel void one(__global int *x) { *x = 1; }").build()
    except cl.Error as error:
        return next((line for line in str(error).splitlines() if "error:" in line), "it cannot compile")
    return None
