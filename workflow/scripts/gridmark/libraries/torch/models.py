"""Whole models on PyTorch, eager or compiled."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from gridmark.adapter import Returning, Stepping
from gridmark.workloads.model import Model


def loader(case: Model) -> Callable[[], Any]:
    """Import the model's package, and return the function that loads the exported network."""
    # Not imported at the top: it takes seconds, and other workloads do not need its packages.
    from gridmark.models import networks

    return partial(networks.load_exported, case, networks.maker(case))


def inference(network: Any, inputs: Sequence[Any], dtype: Any, compiles: bool) -> Returning:
    forward = _forward(network.to(dtype), compiles)

    def call() -> Any:
        with torch.inference_mode():
            return forward(*(tensor.to(dtype) if tensor.is_floating_point() else tensor for tensor in inputs))

    return Returning(call)


def training(network: Any, inputs: Sequence[Any], dtype: Any, compiles: bool, device: Any) -> Stepping:
    """A training step. In a 16-bit dtype it is mixed precision: the weights stay in float32."""
    from gridmark.models.training import Trainer

    trainer = Trainer(network)
    initial_weights = {name: tensor.cpu().clone() for name, tensor in network.state_dict().items()}
    trainer.forward = _forward(network, compiles)
    if dtype != torch.float32:
        trainer.forward = torch.autocast(device.type, dtype)(trainer.forward)

    def restart() -> None:
        network.load_state_dict(initial_weights)
        for state in trainer.optimiser.state.values():
            state["momentum_buffer"].zero_()

    return Stepping(lambda: trainer.step(*inputs), restart, trainer.result)


def _forward(network: Any, compiles: bool) -> Any:
    return torch.compile(network, dynamic=False) if compiles else network
