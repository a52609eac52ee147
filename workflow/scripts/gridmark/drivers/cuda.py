"""What the adapters for NVIDIA's cards share."""

import ctypes
import os
from typing import Any

from gridmark.adapter import SWEEP_BYTES, Adapter, Description, Target, Unavailable, Unsupported
from gridmark.drivers import shared_libraries as native
from gridmark.workloads.dtypes import Array

# The first compute capability that multiplies each dtype.
CAPABILITIES = {"float32": 0, "float64": 0, "float16": 53, "int8": 61, "bfloat16": 80, "tf32": 80}


def native_dtypes(major: int, minor: int) -> list[str]:
    # With this variable, NVIDIA's libraries quietly compute in float32 where TF32 is asked for.
    barred = "tf32" if os.environ.get("NVIDIA_TF32_OVERRIDE") == "0" else None
    return [name for name, first in CAPABILITIES.items() if 10 * major + minor >= first and name != barred]


def ordinal_of(target: Target) -> int:
    """CUDA's number for the card, from the driver itself."""
    driver, ordinal = native.load("libcuda.so.1"), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetByPCIBusId(ctypes.byref(ordinal), f"{target.pci_bus}:00.0".encode()):
        raise Unsupported("CUDA does not find this card")
    return ordinal.value


class CuPyAdapter(Adapter):
    """The card and its memory, through CuPy."""

    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if target.kind != "gpu":
            raise Unsupported("runs only on NVIDIA's GPUs")
        try:
            import cupy
        except ModuleNotFoundError as error:
            raise Unavailable("CuPy is not installed; pip install the cupy-cuda wheel for your CUDA") from error
        self.xp, runtime = cupy, cupy.cuda.runtime
        if runtime.is_hip or not cupy.cuda.is_available():
            raise Unsupported("CuPy finds no CUDA device")
        cards = [runtime.getDeviceProperties(index) for index in range(runtime.getDeviceCount())]
        index = target.among([(card["pciDomainID"], card["pciBusID"]) for card in cards])
        self.card, self.device = cards[index], cupy.cuda.Device(index)
        self.device.use()
        self.wait, self.evict_caches = cupy.cuda.Stream.null.synchronize, self._sweep_caches

    def describe(self) -> Description:
        kernel, driver = f"sm_{self.card['major']}{self.card['minor']}", self.xp.cuda.runtime.driverGetVersion()
        return Description(self.xp.__version__, kernel, f"CUDA {driver}", kind="gpu")

    def allocate(self, like: Array) -> Any:
        return self.xp.empty(like.shape, like.dtype)

    def upload(self, buffer: Any, array: Array) -> None:
        buffer.set(array)

    def download(self, buffer: Any, array: Array) -> None:
        buffer.get(out=array)

    def _sweep_caches(self) -> None:
        self.xp.zeros(SWEEP_BYTES, "uint8")
        self.xp.cuda.Stream.null.synchronize()
