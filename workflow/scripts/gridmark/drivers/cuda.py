"""What the adapters for NVIDIA's cards share."""

import os

# The lowest compute capability (10 × major + minor) that multiplies each dtype in hardware.
CAPABILITIES = {"float32": 0, "float64": 0, "float16": 53, "int8": 61, "bfloat16": 80, "tf32": 80, "float8": 89}


def native_dtypes(major: int, minor: int) -> list[str]:
    # With this variable, NVIDIA's libraries quietly compute in float32 where TF32 is asked for.
    barred = "tf32" if os.environ.get("NVIDIA_TF32_OVERRIDE") == "0" else None
    return [name for name, first in CAPABILITIES.items() if 10 * major + minor >= first and name != barred]
