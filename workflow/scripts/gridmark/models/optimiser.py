"""What a training step is on every library, and which of its numbers are checked."""

from typing import Any

# Stochastic gradient descent, as in CogX's and Caffe's cifar10_quick.
MOMENTUM, WEIGHT_DECAY = 0.9, 0.004
SAMPLED = 256


def by_rate(parameters: dict[str, Any]) -> dict[float, list[Any]]:
    """The parameters that have each learning rate."""
    rates: dict[float, list[Any]] = {}
    for name, parameter in parameters.items():
        rates.setdefault(0.002 if name.endswith("bias") else 0.001, []).append(parameter)
    return rates


def sample_of(array: Any) -> Any:
    """Elements spread over a parameter or its gradient. An odd step meets every tap of a filter."""
    flat = array.reshape(-1)
    return flat[:: len(flat) // SAMPLED | 1]
