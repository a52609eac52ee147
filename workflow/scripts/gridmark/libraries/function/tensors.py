"""Giving a plain function torch tensors. On a CPU they are views of gridmark's own buffers."""

from typing import Any

import torch

from gridmark.adapter import Description, Target
from gridmark.base.errors import Failure
from gridmark.libraries.function.arrays import Arrays
from gridmark.libraries.torch import Torch
from gridmark.libraries.torch.devices import as_tensor
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array
from gridmark.workloads.functions import FunctionCase


class Tensors(Arrays):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.torch = Torch(target)
        self.wait, self.evict_caches = self.torch.wait, self.torch.evict_caches
        self.device, self.is_on_host = self.torch.device, target.kind == "cpu"
        if not self.is_on_host:
            self.allocate, self.upload = self.torch.allocate, self.torch.upload  # type: ignore[method-assign]
            self.is_overrun = self.torch.is_overrun  # type: ignore[method-assign]

    def describe(self) -> Description:
        """PyTorch's version would say nothing about the user's function."""
        found = self.torch.describe()
        return Description(None, found.kernel, found.driver, found.threads, found.kind)

    def begin(self, case: Case) -> None:
        super().begin(case)
        self.torch.begin(case)

    def given(self, buffer: Any) -> Any:
        return as_tensor(buffer) if self.is_on_host else buffer

    def parts(self, case: FunctionCase, output: Any) -> list[Any]:
        raw, parts = self.given(output).reshape(-1).view(torch.uint8), []
        for spec, span in zip(case.signature.results, case.signature.spans(case.dtype), strict=True):
            parts.append(raw[span].view(getattr(torch, case.dtype if spec.is_float else spec.kind)).reshape(spec.shape))
        return parts

    def download(self, buffer: Any, array: Array) -> None:
        if not isinstance(buffer, torch.Tensor):
            return super().download(buffer, array)
        if type(buffer) not in (torch.Tensor, torch.nn.Parameter) or buffer.layout != torch.strided:
            raise self.not_an_array(buffer)
        if buffer.device.type != self.torch.device.type:
            raise Failure("wrong", f"returned a tensor on {buffer.device}, not on {self.torch.device}")
        self.require_like(array, tuple(buffer.shape), str(buffer.dtype).removeprefix("torch."))
        torch.Tensor.copy_(as_tensor(array), torch.Tensor.detach(buffer))
