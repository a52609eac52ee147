"""A training step in PyTorch, shared by the reference and the measurement."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from gridmark.models.optimiser import MOMENTUM, WEIGHT_DECAY, by_rate, sample_of


class Trainee(nn.Module):
    """A network with its loss. Its arguments are the network's inputs, then class labels for each output.

    Only batch norms behave as in training. Dropout stays off, because no two libraries would draw the same mask.
    """

    def __init__(self, network: Any, inputs: int) -> None:
        super().__init__()
        self.network, self.inputs = network, inputs
        self.eval()
        for layer in network.modules():
            # cuDNN supports a recurrent layer's backward pass only in training mode.
            layer.training = isinstance(layer, nn.modules.batchnorm._BatchNorm | nn.RNNBase)

    def forward(self, *arguments: Any) -> Any:
        outputs = as_tuple(self.network(*arguments[: self.inputs]))
        return sum(map(_cross_entropy, outputs, arguments[self.inputs :]))


class Trainer:
    def __init__(self, trainee: Any) -> None:
        self.parameters = {name: parameter for name, parameter in trainee.named_parameters() if parameter.requires_grad}
        groups = [{"params": parameters, "lr": rate} for rate, parameters in by_rate(self.parameters).items()]
        self.optimiser = torch.optim.SGD(groups, momentum=MOMENTUM, weight_decay=WEIGHT_DECAY, fused=True)
        self.forward, self.loss = trainee, None

    def step(self, *arguments: Any) -> None:
        self.optimiser.zero_grad()
        with torch.enable_grad():
            self.loss = loss = self.forward(*arguments)
            loss.backward()
        self.optimiser.step()

    @property
    def trained(self) -> dict[str, Any]:
        return {name: parameter for name, parameter in self.parameters.items() if parameter.grad is not None}

    def result(self) -> list[Any]:
        """The loss, a sample of the gradients, and the same sample of the updated weights."""
        trained = self.trained.values()
        gradients = torch.cat([sample_of(parameter.grad) for parameter in trained])
        weights = torch.cat([sample_of(parameter) for parameter in trained])
        return [self.loss, gradients, weights]


def as_tuple(outputs: Any) -> tuple[Any, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)


def _cross_entropy(scores: Any, labels: Any) -> Any:
    scores = scores.reshape(-1, int(scores.shape[-1]))
    if scores.shape[-1] == 1:  # a single logit is a binary classifier
        scores = functional.pad(scores, (1, 0))
    return functional.cross_entropy(scores, labels.reshape(-1))
