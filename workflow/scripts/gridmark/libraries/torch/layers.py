"""Convolutions and recurrent layers on PyTorch, forward and backward."""

from functools import partial
from typing import Any

import torch
from torch.nn import functional

from gridmark.adapter import Consuming, Returning, Unsupported
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.recurrent import Rnn


def convolution(case: Convolution, first: Any, second: Any, out: Any) -> Returning:
    if case.dtype == "int8":
        raise Unsupported("PyTorch's int8 convolution rounds its result to 8 bits")
    first, second, out = map(case.view, (first, second, out))
    extras, no_extras = case.each("extra"), (0,) * len(case.axes)
    settings = (*map(case.each, ["stride", "pad", "dilation"]), case.is_transposed)
    settings += (extras if case.is_transposed else no_extras, case.groups)
    # PyTorch pads both ends of an axis equally. Extra padding at the end is a separate step, as with padding="same".
    padding = []
    if not case.is_transposed and extras != no_extras:
        padding = [amount for extra in reversed(extras) for amount in (0, extra)]
    padded = partial(functional.pad, pad=padding)
    if case.phase == "forward":
        if padding:
            return Returning(lambda: torch.convolution(padded(first), second, None, *settings))
        return Returning(partial(torch.convolution, first, second, None, *settings))

    backward = torch.ops.aten.convolution_backward.default
    if case.phase == "backward_weights":
        prepared = padded if padding else torch.as_tensor
        return Returning(lambda: backward(second, prepared(first), out, None, *settings, (False, True, False))[1])
    call = partial(backward, first, padded(out) if padding else out, second, None, *settings, (True, False, False))
    if padding:
        return Returning(lambda: call()[0][*map(slice, out.shape)])
    return Returning(call)


def rnn(case: Rnn, x: Any, weights: Any, recurrent: Any, bias: Any, *rest: Any) -> Returning | Consuming:
    """In the backward phase, `rest` starts with the gradient of the layer's output."""
    kinds = {"vanilla": partial(torch.nn.RNN, nonlinearity="relu"), "lstm": torch.nn.LSTM, "gru": torch.nn.GRU}
    layer = kinds[case.cell](case.features, case.hidden, bidirectional=case.bidirectional, device="meta")
    layer = layer.to(x.dtype).to_empty(device=x.device).train(case.phase == "backward")
    for direction, parameters in enumerate(layer.all_weights):
        for parameter, values in zip(parameters, [weights, recurrent, bias, 0 * bias], strict=True):
            parameter.copy_(values[direction])
    layer.flatten_parameters()
    if case.phase == "forward":
        return Returning(partial(layer, x))
    x = x.clone().requires_grad_()
    # PyTorch's second bias is no part of the case, so its gradient is not asked for.
    variables = [x, *(parameter for parameters in layer.all_weights for parameter in parameters[:3])]

    def forward() -> Any:
        with torch.enable_grad():
            return layer(x)[0]

    if x.device.type == "cpu":
        return Returning(partial(torch.autograd.grad, forward(), variables, rest[0], retain_graph=True))
    # cuDNN's backward pass overwrites what the forward pass has kept for it. With `retain_graph`, PyTorch would copy
    # all of that in every call.
    ready: list[Any] = []

    def prepare() -> None:
        ready[:] = [forward()]

    return Consuming(lambda: torch.autograd.grad(ready.pop() if ready else forward(), variables, rest[0]), prepare)
