"""Training in PyTorch, for the reference and for the measurement."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from gridmark.models.optimiser import MOMENTUM, WEIGHT_DECAY, by_rate, sample_of


class Trainee(nn.Module):
    """A network with its loss. It takes the network's inputs, then labels for each output's last axis.

    Only batch norms behave as in training. Dropout stays off, since no two libraries would draw the same mask.
    """

    def __init__(self, network: Any, inputs: int) -> None:
        super().__init__()
        self.network, self.inputs = network, inputs
        self.eval()
        for layer in network.modules():
            # cuDNN has a backward pass only for a recurrent layer that is training.
            layer.training = isinstance(layer, nn.modules.batchnorm._BatchNorm | nn.RNNBase)

    def forward(self, *arguments: Any) -> Any:
        outputs = as_tuple(self.network(*arguments[: self.inputs]))
        return sum(map(_cross_entropy, outputs, arguments[self.inputs :]))


class Trainer:
    def __init__(self, trainee: Any) -> None:
        self.parameters = {name: each for name, each in trainee.named_parameters() if each.requires_grad}
        groups = [{"params": own, "lr": rate} for rate, own in by_rate(self.parameters).items()]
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
        return {name: each for name, each in self.parameters.items() if each.grad is not None}

    def result(self) -> list[Any]:
        trained = self.trained.values()
        samples = [sample_of(each.grad) for each in trained], list(map(sample_of, trained))
        return [self.loss, *map(torch.cat, samples)]


def as_tuple(outputs: Any) -> tuple[Any, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)


def _cross_entropy(scores: Any, labels: Any) -> Any:
    scores = scores.reshape(-1, int(scores.shape[-1]))
    if scores.shape[-1] == 1:  # the odds of yes
        scores = functional.pad(scores, (1, 0))
    return functional.cross_entropy(scores, labels.reshape(-1))
