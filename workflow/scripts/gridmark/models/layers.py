"""Layers that several models share."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from torch import nn


def dense(*widths: int, activation: Callable[[], Any] = nn.ReLU) -> Any:
    """Fully connected layers, with the activation between them."""
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


def convolved(channels: int, width: int, side: int, stride: int = 1) -> list[Any]:
    return [nn.Conv2d(channels, width, side, stride, side // 2, bias=False), nn.BatchNorm2d(width), nn.ReLU()]


class Heads(nn.ModuleList):
    """Applies every head to the same input."""

    def forward(self, x: Any) -> Any:
        return tuple(head(x) for head in self)


class Lstm(nn.LSTM):
    """A batch-first LSTM that returns only its outputs, not its final state."""

    def __init__(self, *sizes: int, **options: Any) -> None:
        super().__init__(*sizes, batch_first=True, **options)

    def forward(self, steps: Any) -> Any:
        return super().forward(steps)[0]


class Picked(nn.Module):
    """Wraps a network, and returns `output[key]` in place of its whole output."""

    def __init__(self, network: Any, key: object) -> None:
        super().__init__()
        self.network, self.key = network, key

    def forward(self, *inputs: Any) -> Any:
        return self.network(*inputs)[self.key]
