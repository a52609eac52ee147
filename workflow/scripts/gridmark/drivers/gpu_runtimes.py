"""The C interfaces of CUDA and HIP, and the cards that they offer. They apply *_VISIBLE_DEVICES and MIG."""

import ctypes
import re
from contextlib import suppress
from ctypes import byref, c_int, c_size_t, create_string_buffer
from pathlib import Path
from typing import Any

from gridmark.adapter import Target, Unsupported
from gridmark.base.card_ids import CardId, pci_bus_id, uuid_from
from gridmark.base.errors import Failure
from gridmark.machine import linux

FILES = {"cuda": ["libcuda.so.1"], "hip": ["libamdhip64.so", "/opt/rocm/lib/libamdhip64.so"]}
PREFIXES = {"cuda": "cu", "hip": "hip"}
# The functions whose name is not the prefix and the name that we use.
RENAMED = {
    "cuda": {
        "DeviceTotalMem": "cuDeviceTotalMem_v2",
        "DeviceGetUuid": "cuDeviceGetUuid_v2",  # the first version gives a MIG slice its card's UUID
        "EventDestroy": "cuEventDestroy_v2",
        "EventCreateWithFlags": "cuEventCreate",
        "DeviceSynchronize": "cuCtxSynchronize",
    },
    "hip": {"DeviceGetCount": "hipGetDeviceCount"},
}
# The device attribute that holds the number of multiprocessors, and those of CUDA's compute capability.
UNITS, MAJOR, MINOR = {"cuda": 16, "hip": 63}, 75, 76
NO_DEVICE = 100
# More than HIP's structure of device properties takes in any release.
PROPERTIES_BYTES = 8192


class DriverError(Failure):
    """A function of the runtime has returned an error."""


class Runtime:
    """`cuda` or `hip`, under the names that both give their functions after the prefix."""

    def __init__(self, name: str, file: str) -> None:
        self.name, self.library = name, ctypes.CDLL(file)

    def has(self, function: str) -> bool:
        return hasattr(self.library, self._symbol(function))

    def status(self, function: str, *arguments: object) -> int:
        return int(getattr(self.library, self._symbol(function))(*arguments))

    def call(self, function: str, *arguments: object) -> None:
        if status := self.status(function, *arguments):
            raise DriverError("crashed", f"{self._symbol(function)} returned status {status}")

    def number(self, function: str, *arguments: object) -> int:
        self.call(function, byref(found := c_int()), *arguments)
        return found.value

    def devices(self) -> list[int]:
        return [self.number("DeviceGet", ordinal) for ordinal in range(self.number("DeviceGetCount"))]

    def product(self, device: int) -> str:
        self.call("DeviceGetName", text := create_string_buffer(256), len(text), device)
        return text.value.decode().strip()

    def card_id(self, device: int) -> CardId:
        uuid, text = create_string_buffer(16), create_string_buffer(256)
        if self.has("DeviceGetUuid"):
            self.status("DeviceGetUuid", uuid, device)
        self.call("DeviceGetPCIBusId", text, len(text), device)
        address = pci_bus_id(*(int(part, 16) for part in re.split(rb"[:.]", text.value)))
        # A slice's address is that of the whole card, under which other drivers would give us the wrong device.
        return CardId(uuid_from(uuid.raw), None if "MIG" in self.product(device).split() else address)

    def _symbol(self, function: str) -> str:
        return RENAMED[self.name].get(function, PREFIXES[self.name] + function)


def installed(name: str) -> Runtime | None:
    for file in FILES[name]:
        with suppress(OSError):
            return Runtime(name, file)
    return None


def loaded(name: str) -> Runtime | None:
    """The copy that a library has loaded into this process. PyTorch for ROCm brings its own."""
    stem = FILES[name][0].partition(".")[0]
    paths = [path for path in linux.loaded_shared_objects() if Path(path).name.startswith(f"{stem}.so")]
    return Runtime(name, min(paths)) if paths else None


def ordinal_of(target: Target, name: str) -> int:
    """The card's device number in every library that is built on the runtime `name`."""
    runtime = (loaded(name) or installed(name)) if target.runtime == name else None
    if runtime is None or runtime.status("Init", 0):
        raise Unsupported(f"this build is for {name.upper()}, which does not offer this card")
    return target.among([runtime.card_id(device) for device in runtime.devices()])


def cards(name: str) -> list[dict[str, Any]] | None:
    """The cards of a runtime, in its order. None if it is not installed or does not start."""
    if (runtime := installed(name)) is None:
        return None
    if status := runtime.status("Init", 0):
        return [] if status == NO_DEVICE else None
    return [_card(runtime, device) for device in runtime.devices()]


def _card(runtime: Runtime, device: int) -> dict[str, Any]:
    runtime.call("DeviceTotalMem", byref(memory := c_size_t()), device)
    version = runtime.number("DriverGetVersion")
    return runtime.card_id(device)._asdict() | {
        "name": runtime.product(device),
        "compute_units": runtime.number("DeviceGetAttribute", UNITS[runtime.name], device),
        "memory_bytes": memory.value,
        "runtime": runtime.name,
        "runtime_version": version,
        "architecture": _architecture(runtime, device),
        "driver": f"{runtime.name.upper()} {version}",
    }


def _architecture(runtime: Runtime, device: int) -> str | None:
    if runtime.name == "cuda":
        return "sm_{}{}".format(*(runtime.number("DeviceGetAttribute", part, device) for part in (MAJOR, MINOR)))
    # The field gcnArchName has moved between releases of HIP, so we look for its value.
    function = "GetDevicePropertiesR0600" if runtime.has("GetDevicePropertiesR0600") else "GetDeviceProperties"
    runtime.status(function, properties := create_string_buffer(PROPERTIES_BYTES), device)
    found = re.search(rb"gfx[0-9a-f]{3,4}\b", properties.raw)
    return found[0].decode() if found else None
