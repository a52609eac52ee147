"""Whole models on PyTorch, eager or compiled."""

from typing import Any

import torch

from gridmark.adapter import Returning, Stepping, Target, Unsupported
from gridmark.libraries.torch_base import TorchAdapter
from gridmark.workloads import Case
from gridmark.workloads.model import Model


class TorchModels(TorchAdapter):
    def __init__(self, target: Target, compile: bool = False) -> None:
        super().__init__(target)
        self.compiles = compile

    def begin(self, case: Case) -> None:
        super().begin(case)
        if isinstance(case, Model):
            from gridmark.models import networks as zoo
            from gridmark.prepare.converters import pytorch as export

            self.load, self.make = export.loaded, zoo.maker(case)
        elif self.compiles:
            raise Unsupported("`compile` is for whole models")
        if self.compiles:
            torch.compiler.reset()  # after some models it would give up, and run the rest eagerly

    def model(self, case: Model, *buffers: Any) -> Returning | Stepping:
        network, inputs, dtype = self.load(case, self.make).to(self.device), buffers[:-1], getattr(torch, case.dtype)
        if case.accumulates:
            return self._training(network, inputs, dtype)
        forward = self._compiled(network.to(dtype))

        def call() -> Any:
            with torch.inference_mode():
                return forward(*(each.to(dtype) if each.is_floating_point() else each for each in inputs))

        return Returning(call)

    def _training(self, trainee: Any, inputs: Any, dtype: Any) -> Stepping:
        """A short format is mixed precision: the weights stay in float32."""
        from gridmark.models.training import Trainer

        trainer, weights = Trainer(trainee), {name: each.cpu().clone() for name, each in trainee.state_dict().items()}
        trainer.forward = self._compiled(trainee)
        if dtype != torch.float32:
            trainer.forward = torch.autocast(self.device.type, dtype)(trainer.forward)

        def restart() -> None:
            trainee.load_state_dict(weights)
            for state in trainer.optimiser.state.values():
                state["momentum_buffer"].zero_()

        return Stepping(lambda: trainer.step(*inputs), restart, trainer.result)

    def _compiled(self, network: Any) -> Any:
        return torch.compile(network, dynamic=False) if self.compiles else network
