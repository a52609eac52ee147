"""What several models are built of."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from torch import nn


def dense(*widths: int, activation: Callable[[], Any] = nn.ReLU) -> Any:
    """Fully connected layers, with the activation between them."""
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])
