"""The arrays that an ONNX file gets: those that the user gives, and seeded ones for the rest."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np
from onnx import TensorProto, helper

from gridmark.base.errors import unknown
from gridmark.models.inputs import Input
from gridmark.models.onnx_inputs import Declared
from gridmark.prepare.converters.onnx_io import attribute_of, constants_in, inputs_of, nodes_in
from gridmark.workloads.dtypes import Array

# Inputs and outputs of these types are float32 to every runtime, as those of a named model are.
SHORT_FLOATS = (TensorProto.FLOAT16, TensorProto.BFLOAT16)
# Operators that leave integer values unchanged, so that an index can be traced through them to a Gather.
VALUE_PRESERVING = {"Cast", "Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice", "Split"}
VALUE_PRESERVING |= {"Squeeze", "Transpose", "Unsqueeze"}
# By operator: the position of each operand that holds indices, and that of its table.
LOOKUPS = {"Gather": {1: 0}, "GatherBlockQuantized": {1: 0}, "EmbedLayerNormalization": {0: 2, 1: 4}}
# What exporters call a dimension that has no name.
NO_NAMES = ("", "?", "None", "-1")


def given_arrays(graph: Any, path: str) -> dict[str, Array]:
    """The arrays in the user's file, each in the type and rank of its input. Raises ValueError if one does not fit."""
    if not path:
        return {}
    values, file = {value.name: value for value in inputs_of(graph)}, Path(path).name
    try:
        if not is_zipfile(path):
            raise ValueError("it is not a whole .npz file; write one with numpy.savez(path, NAME=array)")
        with np.load(path) as arrays:
            if stray := next((name for name in arrays if name not in values), None):
                raise ValueError(unknown("input", stray, values))
            return {name: _fitted(np.asarray(arrays[name]), values[name]) for name in arrays}
    except ValueError as error:
        raise ValueError(f"in {file}: {error}") from error


def declared_inputs(graph: Any, given: Mapping[str, Array]) -> list[Declared]:
    recurrent = [node for node in nodes_in(graph) if node.op_type.endswith(("LSTM", "GRU", "RNN"))]
    time_first = {
        name for node in recurrent if not attribute_of(node, "layout") for name in node.input[:1] + node.input[5:7]
    }
    inputs = []
    for value in inputs_of(graph):
        _dtype_of(value)
        shape, given_shape = _shape_of(value), given[value.name].shape if value.name in given else None
        if shape is None and given_shape is None:
            raise ValueError(f"it does not declare the shape of its input {value.name!r}; give it in `inputs`")
        shape = [None] * len(given_shape or ()) if shape is None else shape
        inputs.append(Declared(value.name, shape, int(value.name in time_first), given_shape))
    return inputs


def fixed_batch_of(graph: Any) -> int:
    """The batch that a file was exported with: the first dimension that all its inputs and outputs share, or else 1."""
    shapes = [_shape_of(value) for value in [*inputs_of(graph), *graph.output]]
    first, *others = {shape[0] for shape in shapes if shape and len(shape) > 1} or {1}
    is_time_first = any(
        node.op_type in ("LSTM", "GRU", "RNN") and node.input[0] == graph.input[0].name for node in graph.node
    )
    return first if isinstance(first, int) and not (others or is_time_first) else 1


def arrays_for(graph: Any, shapes: Mapping[str, list[int]], given: Mapping[str, Array]) -> dict[str, Array]:
    """An array for each input. The items of a given one are repeated to fill the batch."""
    rng, arrays = np.random.default_rng(0), {}
    for value in inputs_of(graph):
        shape = tuple(shapes[value.name])
        if (array := given.get(value.name)) is None:
            arrays[value.name] = np.asarray(_spec(graph, value, shape).draw(rng))
        else:
            arrays[value.name] = np.tile(array, [n // m if m else 1 for n, m in zip(shape, array.shape, strict=True)])
    return arrays


def _fitted(array: Array, value: Any) -> Array:
    dtype, shape, name = _dtype_of(value), _shape_of(value), value.name
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the array {name!r} holds {array.dtype}, not real numbers")
    with np.errstate(all="ignore"):
        converted = array.astype(dtype, order="C")
    if not (np.isfinite(array) == np.isfinite(converted) if dtype.kind == "f" else array == converted).all():
        raise ValueError(f"the values of the array {name!r} do not fit its input's type, {dtype}")
    if shape is None:
        return converted
    if array.size == 1 and len(shape) < 2:  # a number and a list of one are easily confused
        converted = converted.reshape([1] * len(shape))
    sizes = zip(shape, converted.shape, strict=False)
    if len(shape) != converted.ndim or any(isinstance(wanted, int) and wanted != size for wanted, size in sizes):
        raise ValueError(f"the array {name!r} has the shape {list(array.shape)}, but its input has {shape}")
    return converted


def _dtype_of(value: Any) -> "np.dtype[Any]":
    element_type = value.type.tensor_type.elem_type
    dtype: np.dtype[Any] = helper.tensor_dtype_to_np_dtype(element_type or TensorProto.STRING)
    if element_type in SHORT_FLOATS:
        return np.dtype(np.float32)
    if dtype.kind not in "biuf":
        raise ValueError(f"its input {value.name!r} is no tensor of ordinary numbers")
    return dtype


def _shape_of(value: Any) -> list[int | str | None] | None:
    if not value.type.tensor_type.HasField("shape"):
        return None
    dimensions = value.type.tensor_type.shape.dim
    return [max(0, dim.dim_value) or (None if dim.dim_param in NO_NAMES else dim.dim_param) for dim in dimensions]


def _spec(graph: Any, value: Any, shape: tuple[int, ...]) -> Input:
    """Choose an input's range. Indices stay inside their table, masks are all ones, other integers are 0 or 1."""
    dtype = _dtype_of(value)
    if dtype.kind == "f":
        return Input(shape, dtype.name)
    # Bytes that index no table are taken for pixels.
    limit = min(_table_lengths(graph, value.name, _table_shapes(graph)), default=256 if dtype == np.uint8 else 0)
    if limit and dtype.kind != "b":
        return Input(shape, dtype.name, min(limit, np.iinfo(dtype).max + 1))
    return Input(shape, dtype.name, least=int("mask" in value.name.casefold()))


def _table_shapes(graph: Any) -> dict[str, list[int]]:
    """The shapes of the constants, also once they have been converted to another type."""
    shapes = {name: list(tensor.dims) for name, tensor in constants_in(graph).items()}
    for node in nodes_in(graph):
        if node.op_type in ("Cast", "Identity", "QuantizeLinear", "DequantizeLinear") and node.input[0] in shapes:
            shapes[node.output[0]] = shapes[node.input[0]]
    return shapes


def _table_lengths(graph: Any, name: str, shapes: Mapping[str, list[int]]) -> Iterator[int]:
    """The length of every embedding table that the value `name` indexes, directly or through other operators."""
    for node in (node for node in nodes_in(graph) if name in node.input):
        for indices, table in LOOKUPS.get(node.op_type, {}).items():
            if node.input[indices] == name and node.input[table] in shapes:
                yield shapes[node.input[table]][attribute_of(node, "axis", 0)]
        if node.op_type in VALUE_PRESERVING and (node.op_type == "Concat" or node.input[0] == name):
            for output in node.output:
                yield from _table_lengths(graph, output, shapes)
