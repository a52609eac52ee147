"""The optimiser settings that every library trains with, and which of the results are checked."""

from typing import Any

# Stochastic gradient descent, as in CogX's and Caffe's cifar10_quick.
MOMENTUM, WEIGHT_DECAY = 0.9, 0.004
# About this many elements of each parameter are checked.
SAMPLED = 256


def by_rate(parameters: dict[str, Any]) -> dict[float, list[Any]]:
    """Group the parameters by learning rate. Biases learn twice as fast."""
    rates: dict[float, list[Any]] = {}
    for name, parameter in parameters.items():
        rates.setdefault(0.002 if name.endswith("bias") else 0.001, []).append(parameter)
    return rates


def sample_of(array: Any) -> Any:
    """Evenly spaced elements of a parameter or gradient. The step is odd, to reach different taps of a filter."""
    flat = array.reshape(-1)
    return flat[:: len(flat) // SAMPLED | 1]
