"""Speeds that a device cannot reach, however it is programmed. They are generous: no real result comes near them."""

from gridmark.plan.devices import Device
from gridmark.workloads import Case

CPU_HERTZ = 6.5e9
# Per core and cycle: float32 operations on all vector units, with and without AVX-512, and bytes to and from its cache.
WIDE_FLOPS, NARROW_FLOPS, CACHE_BYTES = 96, 48, 256
# Other processors' vectors may be wider, and matrix units do this many operations per cycle.
OTHER_FLOPS, MATRIX_FLOPS = 128, 4096
# How many times as many operations a narrower dtype allows.
NARROW_DTYPE_FACTOR = 4
# For one GPU: FLOP/s in float32 or float64, FLOP/s in other dtypes, and bytes per second.
GPU_FLOPS, GPU_NARROW_FLOPS, GPU_BYTES = 2e15, 4e16, 3e14


def why_impossible(case: Case, device: Device, call_s: float) -> str | None:
    """The reason to refuse a time that is too short for the work."""
    for work, ceiling, unit in zip(case.least_work, _ceilings(device, case.dtype), ["GFLOP/s", "GB/s"], strict=True):
        if work > ceiling * call_s:
            seen = f"{work / call_s / 1e9:,.0f} {unit} is above the device's ceiling of {ceiling / 1e9:,.0f}"
            return f"{seen}, so the timed calls cannot have done the work; compute everything within the call"
    return None


def _ceilings(device: Device, dtype: str) -> tuple[float, float]:
    is_narrow = dtype not in ("float32", "float64")
    if device.kind != "cpu":
        return GPU_NARROW_FLOPS if is_narrow else GPU_FLOPS, GPU_BYTES
    sets = device.hardware["instruction_sets"]
    if any(name.startswith("sme") or (is_narrow and name.startswith("amx")) for name in sets):
        flops = MATRIX_FLOPS
    else:
        flops = WIDE_FLOPS if "avx512f" in sets else NARROW_FLOPS if "sse4_1" in sets else OTHER_FLOPS
        flops *= NARROW_DTYPE_FACTOR if is_narrow else 1
    cycles = device.threads * CPU_HERTZ
    return flops * cycles, CACHE_BYTES * cycles
