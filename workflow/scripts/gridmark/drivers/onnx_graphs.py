"""Each workload as a small ONNX model, for the runtimes that read one."""

from collections.abc import Callable, Mapping
from functools import partial
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from gridmark.adapter import Unsupported
from gridmark.workloads import Case
from gridmark.workloads.convolution import Convolution
from gridmark.workloads.dtypes import Array
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.images import OnImages, Pool
from gridmark.workloads.language_layers import RMS_EPSILON
from gridmark.workloads.products import Attention
from gridmark.workloads.recurrent import Rnn

OPSET, IR_VERSION = 21, 10
BFLOAT16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)
# The gates in ONNX's order, as indices into PyTorch's order, which the cases use.
GATE_ORDER = {"vanilla": [0], "lstm": [0, 3, 1, 2], "gru": [1, 0, 2]}
# A model is one protobuf message, which is limited to 2 GiB.
MOST_CONSTANT_BYTES = 2**31 - 2**20


class Graph:
    """`graph.Add(a, b)` adds a node and returns the name of its output. An input is a name or a constant."""

    def __init__(self, dtype: str) -> None:
        self.dtype = BFLOAT16 if dtype == "bfloat16" else dtype
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def add(*inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
            names = [f"{operator}{len(self.nodes)}_{index}" for index in range(outputs)]
            self.nodes.append(helper.make_node(operator, list(map(self._name, inputs)), names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.array(value, self.dtype) if isinstance(value, float) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, name := f"constant{len(self.constants)}"))
        return name


def _gemm(g: Graph, case: Gemm, a: str, b: str) -> Any:
    if case.accumulates:
        raise Unsupported("an ONNX model cannot add to its output")
    case, a, b = case.row_major(a, b)
    a, b = (g.Transpose(x, perm=[0, 2, 1]) if flag else x for x, flag in [(a, case.a_t), (b, case.b_t)])
    return g.MatMul(a, b) if case.alpha == 1 else g.Mul(g.MatMul(a, b), float(case.alpha))


def _in_nchw(g: Graph, case: OnImages | Convolution, x: str, layer: Callable[[str], str]) -> Any:
    """Apply a layer, with transposes around it if the case is NHWC. ONNX's layers take only NCHW."""
    if case.layout == "nchw":
        return layer(x)
    inner = list(range(1, len(case.output.shape) - 1))
    return g.Transpose(layer(g.Transpose(x, perm=[0, len(inner) + 1, *inner])), perm=[0, *(i + 1 for i in inner), 1])


def _convolution(g: Graph, case: Convolution, x: str, weights: Array) -> Any:
    if case.phase != "forward":
        raise Unsupported("an inference runtime has no gradients")
    _, _, strides, dilations, before, after = zip(*case.axes, strict=True)
    settings = {"strides": strides, "dilations": dilations, "pads": before + after, "group": case.groups}
    plain = g.ConvInteger if case.dtype == "int8" else g.Conv
    layer = partial(g.ConvTranspose, output_padding=case.each("extra")) if case.is_transposed else plain
    return _in_nchw(g, case, x, lambda x: layer(x, case.view(weights), **settings))


def _pool(g: Graph, case: Pool, x: str) -> Any:
    _, taps, strides, _, before, after = zip(*case.axes, strict=True)
    layer = g.MaxPool if case.workload == "max_pool" else partial(g.AveragePool, count_include_pad=1)
    return _in_nchw(g, case, x, partial(layer, kernel_shape=taps, strides=strides, pads=before + after))


def _attention(g: Graph, case: Attention, *inputs: str) -> Any:
    """The queries of a group are stacked, so that its keys and values need no copying."""
    q, k, v = (g.Reshape(tensor, [case.batch, case.heads // case.group, -1, case.head_size]) for tensor in inputs)
    scores = g.Mul(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2])), 1 / sqrt(case.head_size))
    if case.causal:
        hidden = np.triu(np.full((1, 1, case.queries, case.keys), -1e30, g.dtype), 1)
        scores = g.Add(scores, np.tile(hidden, (case.group, 1)))
    return g.Reshape(g.MatMul(g.Softmax(scores, axis=-1), v), case.output.shape)


def _rms_norm(g: Graph, case: Case, x: str, weight: str) -> Any:
    """The chain of operators that exporters write, and that runtimes look for to fuse."""
    return g.Mul(g.Div(x, g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2.0), [-1]), RMS_EPSILON))), weight)


def _rope(g: Graph, case: Case, x: str, cos: str, sin: str) -> Any:
    first, second = g.Split(x, outputs=2, num_outputs=2, axis=-1)
    return g.Concat(g.Sub(g.Mul(first, cos), g.Mul(second, sin)), g.Add(g.Mul(second, cos), g.Mul(first, sin)), axis=-1)


def _rnn(g: Graph, case: Rnn, x: str, *constants: Array) -> Any:
    if case.phase != "forward":
        raise Unsupported("an inference runtime has no gradients")
    order = np.arange(case.gates * case.hidden).reshape(case.gates, -1)[GATE_ORDER[case.cell]].reshape(-1)
    weights, recurrent, bias = (constant[:, order] for constant in constants)
    cells: dict[str, Callable[..., Any]] = {
        "vanilla": partial(g.RNN, activations=["Relu"] * case.directions),
        "lstm": g.LSTM,
        "gru": partial(g.GRU, linear_before_reset=1),
    }
    settings = {"hidden_size": case.hidden, "direction": "bidirectional" if case.bidirectional else "forward"}
    y = cells[case.cell](x, weights, recurrent, np.hstack([bias, 0 * bias]), **settings)
    return g.Reshape(g.Transpose(y, perm=[0, 2, 1, 3]) if case.bidirectional else y, case.output.shape)


def _sine_model(g: Graph, case: Case, a: str, b: str, c: str, d: str, p: str, q: str) -> Any:
    return g.Sub(g.Cos(g.MatMul(a, g.Add(d, q))), g.MatMul(g.Sin(g.Add(g.MatMul(a, g.Add(b, p)), c)), a))


def _fully_connected(g: Graph, case: Case, x: str, weights: Array) -> Any:
    return (g.MatMulInteger if case.dtype == "int8" else g.MatMul)(x, weights.T)


# By workload or family. Each function takes the graph, the case and the inputs, and returns the outputs' names.
GRAPHS: dict[str, Callable[..., Any]] = {
    "gemm": _gemm,
    "convolution": _convolution,
    "pool": _pool,
    "attention": _attention,
    "rnn": _rnn,
    "sine_model": _sine_model,
    "fully_connected": _fully_connected,
    "batch_norm": lambda g, case, x, *constants: _in_nchw(
        g, case, x, lambda x: g.BatchNormalization(x, *constants, epsilon=case.EPSILON)
    ),
    "lrn": lambda g, case, x: _in_nchw(
        g, case, x, partial(g.LRN, size=case.terms, alpha=case.ALPHA * case.terms, beta=case.BETA)
    ),
    "layer_norm": lambda g, case, *inputs: g.LayerNormalization(*inputs, epsilon=case.EPSILON),
    "rms_norm": _rms_norm,
    "rope": _rope,
    "swiglu": lambda g, case, gate, up: g.Mul(g.Mul(gate, g.Sigmoid(gate)), up),
    "softmax": lambda g, case, x: g.Softmax(x),
    "relu": lambda g, case, x: g.Relu(x),
    "sigmoid": lambda g, case, x: g.Sigmoid(x),
    "tanh": lambda g, case, x: g.Tanh(x),
    "gelu": lambda g, case, x: g.Gelu(x),
    "minimum": lambda g, case, x: g.Min(x, case.LIMIT),
    "cube": lambda g, case, x: g.Mul(g.Mul(x, x), x) if case.dtype == "int32" else g.Pow(x, 3.0),
    "bias_add": lambda g, case, x, bias: g.Add(x, bias),
    "add_n": lambda g, case, *inputs: g.Sum(*inputs),
    "sigmoid_product": lambda g, case, a, b, c, p, q: g.Add(g.Mul(g.Sigmoid(g.Mul(a, p)), g.Sigmoid(g.Mul(b, q))), c),
    "dropout": lambda g, case, x: g.Dropout(x, np.float32(1 - case.KEEP), np.True_),
    "index": lambda g, case, x: g.Gather(x, np.int64(0)),
    "split": lambda g, case, x: g.Split(x, outputs=case.PARTS, num_outputs=case.PARTS),
    "sum": lambda g, case, x: g.Reshape(g.ReduceSum(x), [1]),
    "row_sum": lambda g, case, x: g.ReduceSum(x, [1], keepdims=0),
    "bias_add_grad": lambda g, case, x: g.ReduceSum(x, [0], keepdims=0),
    "argmin": lambda g, case, x: g.ArgMin(x, keepdims=0),
    "matmul_sum": lambda g, case, a, b, c, d: g.Gemm(c, d, g.MatMul(a, b)),
}


class Layer(NamedTuple):
    """A serialised model, and the buffers to bind to its inputs and outputs, by name."""

    model: bytes
    inputs: dict[str, Array]
    outputs: dict[str, Array]


def build_layer(workload: str, case: Case, *buffers: Array) -> Layer:
    """The model for a case. `workload` is a key of GRAPHS. Constant inputs become the model's initialisers."""
    if sum(operand.nbytes for operand in case.inputs if operand.constant) > MOST_CONSTANT_BYTES:
        raise Unsupported("the weights would not fit one ONNX file")
    *arrays, output = (buffer.view(BFLOAT16) if buffer.dtype == np.uint16 else buffer for buffer in buffers)
    if case.dtype == "int8":
        if not (case.workload == "fully_connected" or case.workload.startswith("conv")):
            raise Unsupported("only convolutions and fully connected layers are built in int8")
        arrays[0] = arrays[0].view(np.uint8)  # CPUs multiply unsigned bytes by signed ones
    operands = [array if case.inputs[index].constant else f"input{index}" for index, array in enumerate(arrays)]
    inputs = {name: array for name, array in zip(operands, arrays, strict=True) if isinstance(name, str)}
    graph = Graph(case.dtype)
    result = GRAPHS[workload](graph, case, *operands)
    outputs = {result: output} if isinstance(result, str) else dict(zip(result, case.parts(output), strict=True))
    model = helper.make_model(
        helper.make_graph(graph.nodes, case.workload, _declared(inputs), _declared(outputs), graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    return Layer(model.SerializeToString(), inputs, outputs)


def _declared(arrays: Mapping[str, Array]) -> list[Any]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in arrays.items()
    ]


class LayerMethods:
    """Gives an adapter a method for every workload in GRAPHS. Its `_layer` runs the case as a small ONNX model."""

    _layer: Callable[..., Callable[[], object]]

    def __getattr__(self, workload: str) -> Callable[..., Callable[[], object]]:
        if workload not in GRAPHS:
            raise AttributeError(workload)
        return partial(self._layer, workload)
