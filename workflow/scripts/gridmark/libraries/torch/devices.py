"""PyTorch's devices: finding the one to measure, its dtypes, and viewing NumPy's arrays as tensors."""

import warnings
from typing import Any

import numpy as np
import torch

from gridmark.adapter import SWEEP_BYTES, Call, Target, Unsupported
from gridmark.drivers import cuda
from gridmark.drivers.gpu_runtimes import ordinal_of
from gridmark.workloads.dtypes import FLOAT8, Array
from gridmark.workloads.guards import GUARD_BYTES, guard_for

# A dtype needs one of these CPU features. Without any, PyTorch converts it or loops over single elements.
CPU_FEATURES = {
    "bfloat16": ["avx512_bf16", "amx_bf16", "bf16"],
    "float16": ["avx512_fp16", "amx_fp16", "fp16_arith"],
    "int8": ["avx512_vnni"],
}
# The architectures of AMD's cards that have TF32.
ROCM_TF32 = ("gfx94", "gfx95")


def select_device(target: Target) -> Any:
    """The target as a `torch.device`. A CUDA or ROCm card also becomes the current device."""
    if target.kind == "cpu":
        return torch.device("cpu")
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if accelerator is None or accelerator.type not in ("cuda", "mps"):  # ROCm's type is "cuda" too
        raise Unsupported("this build of PyTorch finds no GPU; give it an `environment` with one that does")
    if accelerator.type == "mps":
        return accelerator
    index = ordinal_of(target, "hip" if torch.version.hip else "cuda")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def native_dtypes(device: Any) -> list[str]:
    """The dtypes that the device multiplies in hardware."""
    if device.type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        short = [dtype for dtype, features in CPU_FEATURES.items() if any(map(capabilities.get, features))]
        return ["float32", "float64", *short]
    if device.type == "mps":
        return ["float32", "float16"]
    card = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        tf32 = ["tf32"] if card.gcnArchName.startswith(ROCM_TF32) else []
        return ["float32", "float64", "float16", "bfloat16", "int8", *tf32]
    return cuda.native_dtypes(card.major, card.minor)


def guarded_tensor(like: Array, device: Any) -> Any:
    """An empty tensor with guard bytes on both sides."""
    raw = torch.empty(like.nbytes + 2 * GUARD_BYTES, dtype=torch.uint8, device=device)
    raw[:GUARD_BYTES] = raw[-GUARD_BYTES:] = as_tensor(guard_for(raw.data_ptr())).to(device)
    return raw[GUARD_BYTES:-GUARD_BYTES].view(as_tensor(like).dtype).view(like.shape)


def is_overrun(tensor: Any) -> bool:
    raw = tensor.new_empty(0, dtype=torch.uint8).set_(tensor.untyped_storage())
    guard = guard_for(raw.data_ptr())
    return not all(np.array_equal(found.cpu(), guard) for found in (raw[:GUARD_BYTES], raw[-GUARD_BYTES:]))


def captured(call: Call) -> Call | None:
    """A call's kernels as one graph. None if it waits for the card, which a graph cannot do."""
    with warnings.catch_warnings(action="ignore"):  # that this mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        call()
    except RuntimeError:
        return None
    finally:
        torch.cuda.set_sync_debug_mode("default")
    try:
        # The outer context restores the stream, which a failed capture does not.
        with torch.cuda.stream(torch.cuda.current_stream()), torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            call()
    except RuntimeError:
        return None
    return graph.replay  # type: ignore[no-any-return]


def sweep_caches(device: Any) -> None:
    torch.zeros(SWEEP_BYTES, dtype=torch.uint8, device=device)
    torch.accelerator.synchronize()


def as_tensor(array: Array) -> Any:
    """A tensor that shares the array's memory. uint16 holds the bits of bfloat16."""
    if array.dtype == FLOAT8:
        return as_tensor(array.view(np.uint8)).view(torch.float8_e4m3fn)
    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of read-only arrays, but those are only read
        tensor = torch.from_numpy(array)
    return tensor.view(torch.bfloat16) if array.dtype == np.uint16 else tensor
