"""Tells the precision in which an ONNX file was saved."""

from collections import Counter
from collections.abc import Iterator
from math import prod
from typing import Any

from onnx import TensorProto

from gridmark.prepare.converters.onnx_io import attribute_of, constants_in, inputs_of, nodes_in

# Narrowest first. A file that mixes several is known by its narrowest.
REDUCED = ["int2", "float4", "int4", "float8", "int8", "int16", "bfloat16", "float16"]
INTEGER_WORDS = ("Integer", "QLinear", "QGemm", "QAttention", "QOrdered", "DynamicQuantize")


def precision_of(model: Any) -> str:
    graph, constants = model.graph, constants_in(model.graph)
    inputs = {value.name: _dtype(value.type.tensor_type.elem_type) for value in inputs_of(graph)}
    elements: Counter[str] = Counter()
    for tensor in constants.values():
        elements[_dtype(tensor.data_type)] += prod(tensor.dims)
    found = {dtype for node in nodes_in(graph) for dtype in _set_by(node, constants, inputs)}
    found |= {*elements, *inputs.values()} & {"float16", "bfloat16"}
    # Weights may also be quantised by hand, and be cast and scaled before they are used.
    found |= {dtype for dtype, count in elements.items() if count > max(1024, elements.total() / 2)}
    is_double = elements["float64"] > elements["float32"] or ("float64" in inputs.values() and not elements["float32"])
    return next((dtype for dtype in REDUCED if dtype in found), "float64" if is_double else "float32")


def _set_by(node: Any, constants: dict[str, Any], inputs: dict[str, str]) -> Iterator[str]:
    """The reduced precision that a node computes in, or converts to or from."""
    operator = node.op_type
    if operator in ("QuantizeLinear", "DequantizeLinear") and node.input[0] not in inputs:  # pixels may come as bytes
        typed = [constants[name] for name in [*node.input[2:], node.input[0]] if name in constants]
        stated = attribute_of(node, "output_dtype") if operator == "QuantizeLinear" else None
        dtype = _dtype(stated or (typed[0].data_type if typed else TensorProto.UINT8))
        yield "int8" if dtype == "float32" else dtype
    elif operator in ("MatMulNBits", "GatherBlockQuantized"):
        yield f"int{attribute_of(node, 'bits', 4)}"
    elif operator == "MatMulBnb4":
        yield "float4"
    elif any(word in operator for word in INTEGER_WORDS):
        yield "int8"
    elif operator == "Cast" and "float" in (dtype := _dtype(attribute_of(node, "to"))):
        yield dtype


def _dtype(element_type: int) -> str:
    """Our name for a type. It does not tell signed from unsigned, or one layout of a small float from another."""
    name = str(TensorProto.DataType.Name(element_type)).casefold().removeprefix("u")
    return {"float": "float32", "double": "float64"}.get(name, name.partition("e")[0] if "float" in name else name)
