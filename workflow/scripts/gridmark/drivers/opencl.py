"""The devices of the one OpenCL driver that this process has loaded."""

import ctypes
import re
import struct
from pathlib import Path
from typing import Any

import pyopencl as cl

from gridmark.base.card_ids import pci_bus_id, uuid_from
from gridmark.machine import linux

# Queries that pyopencl lacks. Each gives 16 bytes.
PCI_BUS_INFO, DEVICE_UUID = 0x410F, 0x106A
# Software renderers and simulators, which can be set to call themselves GPUs.
SOFTWARE = re.compile(r"llvmpipe|softpipe|swiftshader|oclgrind|basic render", re.IGNORECASE)


def loader_path() -> str | None:
    """The file of the ICD loader that pyopencl calls. Its wheels bring their own, under a mangled name."""

    def entry_point(path: str) -> int | None:
        return ctypes.cast(ctypes.CDLL(path).clGetPlatformIDs, ctypes.c_void_p).value

    # Another package may have loaded a second loader. Looking up a symbol in pyopencl finds that of its own.
    loaders = (path for path in linux.loaded_shared_objects() if Path(path).name.startswith("libOpenCL"))
    return next((path for path in loaders if entry_point(path) == entry_point(cl._cl.__file__)), None)


def kind_of(device: cl.Device) -> str:
    if device.type & cl.device_type.CPU or SOFTWARE.search(device.name):
        return "cpu"
    return "gpu" if device.type & cl.device_type.GPU else "other"


def driver_of(device: cl.Device) -> str:
    return f"{device.platform.name.strip()} {device.driver_version.strip()}"


def pci_bus_of(device: cl.Device) -> str | None:
    """A card's PCI address. Unlike its index in a list, that is the same for every driver and process."""
    extensions = device.extensions.split() if kind_of(device) == "gpu" else []
    if "cl_khr_pci_bus_info" in extensions and (raw := _query(device, PCI_BUS_INFO)):
        return pci_bus_id(*struct.unpack("4I", raw))
    if "cl_nv_device_attribute_query" in extensions:
        return pci_bus_id(device.pci_domain_id_nv, device.pci_bus_id_nv, *divmod(device.pci_slot_id_nv, 8))
    if "cl_amd_device_attribute_query" in extensions:
        topology = device.topology_amd
        return pci_bus_id(0, topology.bus & 0xFF, topology.device, topology.function)
    return None


def devices_by_address() -> dict[str, cl.Device]:
    """All devices by PCI address. One with no address, or with an earlier device's, is keyed by its position."""
    found: dict[str, cl.Device] = {}
    for platform in cl.get_platforms():
        for device in platform.get_devices():
            address = (bus := pci_bus_of(device)) and f"pci:{bus}"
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
            "uuid": uuid_from(_query(device, DEVICE_UUID)) if "cl_khr_device_uuid" in device.extensions else None,
            "maker": device.vendor_id,
            "problem": _compiler_problem(device) if kind_of(device) == "cpu" else None,
        }
        for address, device in devices_by_address().items()
    ]


def _query(device: cl.Device, name: int) -> bytes:
    """Empty if the driver refuses."""
    found, ask = ctypes.create_string_buffer(16), ctypes.CDLL(cl._cl.__file__).clGetDeviceInfo
    return b"" if ask(ctypes.c_void_p(device.int_ptr), name, ctypes.c_size_t(len(found)), found, None) else found.raw


def _compiler_problem(device: cl.Device) -> str | None:
    """The error from compiling a trivial kernel, if any. An old driver lists a new CPU but cannot compile for it."""
    try:
        cl.Program(cl.Context([device]), "__kernel void one(__global int *x) { *x = 1; }").compile()
    except cl.Error as error:
        return next((line for line in str(error).splitlines() if "error:" in line), "it cannot compile")
    return None
