"""What the adapters for NVIDIA's cards share."""

import ctypes
import os

from gridmark.adapter import Target, Unsupported
from gridmark.drivers import shared_libraries

# The lowest compute capability (10 × major + minor) that multiplies each dtype in hardware.
CAPABILITIES = {"float32": 0, "float64": 0, "float16": 53, "int8": 61, "bfloat16": 80, "tf32": 80}


def native_dtypes(major: int, minor: int) -> list[str]:
    # With this variable, NVIDIA's libraries quietly compute in float32 where TF32 is asked for.
    barred = "tf32" if os.environ.get("NVIDIA_TF32_OVERRIDE") == "0" else None
    return [name for name, first in CAPABILITIES.items() if 10 * major + minor >= first and name != barred]


def ordinal_of(target: Target) -> int:
    """The card's CUDA device number, which the driver looks up by PCI address."""
    driver, ordinal = shared_libraries.load("libcuda.so.1"), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetByPCIBusId(ctypes.byref(ordinal), f"{target.pci_bus}:00.0".encode()):
        raise Unsupported("CUDA does not find this card")
    return ordinal.value
