"""Counts a model's FLOPs from the shapes that ONNX Runtime's profiler saw, so only the branches that ran count.

As for a named model, these are the multiplications and additions of matrix products and convolutions.
"""

from collections.abc import Callable, Iterable, Mapping
from math import prod
from typing import Any

from gridmark.prepare.converters.onnx_steering import LAYER_WORDS

Shape = list[int]


def _convolution(weights: int) -> Callable[[list[Shape], Shape], int]:
    return lambda inputs, output: prod(output) * prod(inputs[weights][1:])


def _recurrent(inputs: list[Shape], output: Shape) -> int:
    x, weights, recurrent = inputs[:3]
    return prod(x[:2]) * (prod(weights) + prod(recurrent))


# By operator: its multiplications, from the shapes of its inputs and of its first output.
MULTIPLICATIONS: dict[str, Callable[[list[Shape], Shape], int]] = {
    **dict.fromkeys(["Conv", "ConvInteger", "FusedConv"], _convolution(1)),
    "QLinearConv": _convolution(3),
    "ConvTranspose": lambda inputs, output: prod(inputs[0]) * prod(inputs[1][1:]),
    **dict.fromkeys(["Gemm", "QGemm", "FusedGemm"], lambda inputs, output: prod(inputs[0]) * output[1]),
    **dict.fromkeys(
        ["MatMul", "MatMulInteger", "QLinearMatMul", "DynamicQuantizeMatMul", "MatMulIntegerToFloat", "MatMulNBits"],
        lambda inputs, output: prod(output) * inputs[0][-1],
    ),
    **dict.fromkeys(["LSTM", "GRU", "RNN", "DynamicQuantizeLSTM"], _recurrent),
    "RoiAlign": lambda inputs, output: 0,
}


def flops_in(events: Iterable[Mapping[str, Any]]) -> int:
    """From the profile of one run. It is 0 if a layer has no formula here, since a partial count would mislead."""
    total = 0
    for node in (event["args"] for event in events if "output_type_shape" in event.get("args", {})):
        if count := MULTIPLICATIONS.get(node["op_name"]):
            # Each entry maps the tensor's type to its shape.
            inputs, outputs = (
                [shape for entry in node[key] for shape in entry.values()]
                for key in ("input_type_shape", "output_type_shape")
            )
            total += 2 * count(inputs, outputs[0])
        elif any(word in node["op_name"] for word in LAYER_WORDS):
            return 0
    return total
