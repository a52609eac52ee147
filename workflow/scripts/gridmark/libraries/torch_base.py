"""PyTorch's device and memory: the CPU, or its accelerator on CUDA, ROCm or MPS."""

import warnings
from typing import Any

import numpy as np
import torch

from gridmark.adapter import SWEEP_BYTES, Adapter, Description, Target, Unsupported
from gridmark.drivers.cuda import native_dtypes
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array

# The CPU features that multiply a dtype. Without one, PyTorch converts it or loops over single elements.
CPU_FEATURES = {
    "bfloat16": ["avx512_bf16", "amx_bf16", "bf16"],
    "float16": ["avx512_fp16", "amx_fp16", "fp16_arith"],
    "int8": ["avx512_vnni"],
}
# AMD's cards that have TF32.
ROCM_TF32 = ("gfx94", "gfx95")


class TorchAdapter(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        torch.set_num_threads(target.threads)
        torch.set_grad_enabled(False)
        self.device = torch.device("cpu") if target.kind == "cpu" else _accelerator(target)
        self.dtypes = [*_dtypes(self.device), "int32"]
        if target.kind == "gpu":
            self.wait = torch.accelerator.synchronize
            self.evict_caches = self._sweep_caches
        torch.backends.cudnn.benchmark = True
        # Partial sums stay in float32, as on every other library.
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    def describe(self) -> Description:
        if self.device.type == "cpu":
            kernel = torch.backends.cpu.get_cpu_capability()
            return Description(torch.__version__, kernel, threads=torch.get_num_threads())
        runtime = f"ROCm {torch.version.hip}" if torch.version.hip else f"CUDA {torch.version.cuda}"
        return Description(
            torch.__version__, self.device.type, runtime if self.device.type == "cuda" else None, kind="gpu"
        )

    def allocate(self, like: Array) -> Any:
        return torch.empty_like(_tensor(like), device=self.device)

    def pin(self, like: Array) -> Array:
        if self.device.type != "cuda":
            return super().pin(like)
        return np.asarray(torch.empty_like(_tensor(like), pin_memory=True))

    def upload(self, buffer: Any, array: Array) -> None:
        buffer.copy_(_tensor(array))

    def download(self, buffer: Any, array: Array) -> None:
        _tensor(array).copy_(buffer.reshape(array.shape))

    def begin(self, case: Case) -> None:
        """Left alone, cuDNN computes float32 in TF32."""
        backends = torch.backends
        for each in (backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn):
            each.fp32_precision = "tf32" if case.dtype == "tf32" else "ieee"

    def _sweep_caches(self) -> None:
        torch.zeros(SWEEP_BYTES, dtype=torch.uint8, device=self.device)
        torch.accelerator.synchronize()


def _accelerator(target: Target) -> Any:
    found = torch.accelerator.current_accelerator(check_available=True)
    if found is None or found.type not in ("cuda", "mps"):  # ROCm goes by the name of CUDA
        raise Unsupported("this build of PyTorch finds no GPU; give it an `environment` with one that does")
    if found.type == "mps":
        return found
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    torch.cuda.set_device(index := target.among([(card.pci_domain_id, card.pci_bus_id) for card in cards]))
    return torch.device("cuda", index)


def _dtypes(device: Any) -> list[str]:
    if device.type == "cpu":
        has = torch.cpu.get_capabilities()
        return ["float32", "float64", *(name for name, any_of in CPU_FEATURES.items() if any(map(has.get, any_of)))]
    if device.type == "mps":
        return ["float32", "float16"]
    card = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        tf32 = ["tf32"] if card.gcnArchName.startswith(ROCM_TF32) else []
        return ["float32", "float64", "float16", "bfloat16", "int8", *tf32]
    return native_dtypes(card.major, card.minor)


def _tensor(array: Array) -> Any:
    """The same memory."""
    with warnings.catch_warnings(action="ignore"):  # of the inputs, which are read-only and only read
        tensor = torch.from_numpy(array)
    return tensor.view(torch.bfloat16) if array.dtype == np.uint16 else tensor
