"""Calibrates random weights so that a model can be checked.

The output must depend on the input, and rounding errors must not grow from layer to layer. Default initialisation gives
neither: some outputs fall to 10⁻¹⁴, and whole branches start at zero.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

# Batch norms shift their output by this many standard deviations. With no shift, each ReLU would multiply the relative
# error by 1.2.
SHIFT = 1.5
LINEAR = (nn.Linear, nn.modules.conv._ConvNd)


def calibrate(network: Any, inputs: Sequence[Any]) -> None:
    """Run one batch through the network, scaling each layer to the activations that reach it."""
    hooks: dict[Any, Any] = {}

    def once(adjust: Any) -> Any:
        def hook(layer: Any, arguments: tuple[Any, ...]) -> None:
            hooks.pop(layer).remove()
            adjust(layer, *arguments)

        return hook

    for layer in network.modules():
        is_batch_norm = getattr(layer, "running_var", None) is not None
        for name, parameter in layer.named_parameters(recurse=False):
            if is_batch_norm or "Norm" in type(layer).__name__:
                shift = SHIFT if is_batch_norm else 0
                parameter.normal_(shift if name == "bias" else 1, 0.1)
            elif parameter.min() == parameter.max():
                parameter.normal_(0.3 if "gamma" in name or "scale" in name else 0, 0.05)
        if is_batch_norm or isinstance(layer, LINEAR):
            hooks[layer] = layer.register_forward_pre_hook(once(_take_statistics if is_batch_norm else _rescale))
    network(*inputs)
    for unused in hooks.values():
        unused.remove()


def _take_statistics(norm: Any, x: Any) -> None:
    by_channel = x.transpose(0, 1).flatten(1)
    variance = by_channel.var(1)
    norm.running_mean.copy_(by_channel.mean(1))
    # Blend in the mean variance, so that a channel that happens to be flat in this batch is not amplified.
    norm.running_var.copy_((variance + variance.mean()) / 2)


def _rescale(layer: Any, *arguments: Any) -> None:
    if layer.bias is not None:
        layer.bias.zero_()
    layer.weight /= layer.forward(*arguments).square().mean().sqrt().item() or 1
    if layer.bias is not None:
        torch.nn.init.normal_(layer.bias, 0, 0.1)
