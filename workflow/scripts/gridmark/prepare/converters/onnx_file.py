"""Inspects a user's ONNX file, and exports a copy with fixed shapes, seeded inputs and a reference."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.external_data_helper import ExternalDataInfo, _get_all_tensors, uses_external_data

from gridmark.base.errors import Unsupported
from gridmark.models.inputs import Input
from gridmark.prepare.converters.reference import decoys_of, error_scales, save_reference
from gridmark.workloads.model import Model, names

# Operators that leave integer values unchanged, so that an index can be traced through them to a Gather.
VALUE_PRESERVING = {
    "Cast",
    "Concat",
    "Expand",
    "Flatten",
    "Identity",
    "Reshape",
    "Slice",
    "Split",
    "Squeeze",
    "Transpose",
}
VALUE_PRESERVING |= {"Unsqueeze"}


def inspect(path: str) -> dict[str, Any]:
    """Return each input's shape (a free dimension is its name, or None) and the paths of external weights."""
    model = onnx.load(path, "protobuf", load_external_data=False)
    if not model.graph.node:
        raise ValueError("it holds no graph")
    tensors = filter(uses_external_data, _get_all_tensors(model))
    return {
        "shapes": {value.name: _shape(value) for value in _inputs(model.graph)},
        "weights": sorted({str(Path(path).parent / ExternalDataInfo(tensor).location) for tensor in tensors}),
    }


def export(case: Model, folder: Path) -> None:
    """Write a copy with fixed shapes, and its reference.

    The reference comes from ONNX Runtime with optimisations off, because no runtime supports all of ONNX in float64.
    """
    import onnxruntime

    model, rng = onnx.load(case.source, "protobuf"), np.random.default_rng(0)
    graph = model.graph
    for value in [*_inputs(graph), *graph.output, *graph.value_info]:
        is_input = value in _inputs(graph)
        for axis, dimension in enumerate(value.type.tensor_type.shape.dim):
            if dimension.dim_param in case.lengths:
                dimension.dim_value = case.lengths[dimension.dim_param]
            elif is_input and not axis and dimension.dim_value <= 0:
                dimension.dim_value = case.batch
    inputs = [_input_spec(graph, value).draw(rng) for value in _inputs(graph)]
    _rename(graph)
    save(model, path := folder / "model.onnx")

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    outputs, decoy_outputs = (
        session.run(None, dict(zip(names("input", len(inputs)), arrays, strict=True)))
        for arrays in (inputs, decoys_of(inputs))
    )
    if not all(isinstance(output, np.ndarray) and output.dtype.kind in "biuf" for output in outputs):
        raise Unsupported("the model has an output that is no tensor of numbers")
    scales, stale_error = error_scales(outputs, decoy_outputs)
    facts = {"parameters": sum(prod(tensor.dims) for tensor in graph.initializer)}
    save_reference(folder, inputs, outputs, scales, flops=0, facts=facts, stale_error=stale_error)


def save(model: Any, path: Path) -> None:
    onnx.save(model, path, save_as_external_data=is_large(model), location=f"{path.name}.data")


def is_large(model: Any) -> bool:
    """Whether the weights need an external file: a protobuf message holds at most 2 GiB."""
    return bool(sum(len(tensor.raw_data) for tensor in model.graph.initializer) > 0.9 * onnx.checker.MAXIMUM_PROTOBUF)


def _inputs(graph: Any) -> list[Any]:
    """The graph's real inputs. Older files also list their weights as inputs."""
    weights = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def _shape(value: Any) -> list[int | str | None]:
    if not value.type.tensor_type.HasField("shape") or value.type.tensor_type.elem_type == onnx.TensorProto.STRING:
        raise ValueError(f"its input {value.name!r} is no tensor of numbers with a known rank")
    return [max(0, dim.dim_value) or dim.dim_param or None for dim in value.type.tensor_type.shape.dim]


def _input_spec(graph: Any, value: Any) -> Input:
    """Choose an input's range. Indices stay inside their table, masks are all ones, other integers are 0 or 1."""
    dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
    shape = tuple(dim.dim_value for dim in value.type.tensor_type.shape.dim)
    if dtype.kind == "f":
        return Input(shape, dtype.name)
    # Bytes that index no table are taken for pixels.
    if limit := min(_table_lengths(graph, value.name), default=256 if dtype == np.uint8 else 0):
        return Input(shape, dtype.name, min(limit, np.iinfo(dtype).max + 1))
    return Input(shape, dtype.name, least=int("mask" in value.name.casefold()))


def _table_lengths(graph: Any, name: str) -> Iterator[int]:
    """The length of every embedding table that the value `name` indexes, directly or through other operators."""
    shapes = {tensor.name: tensor.dims for tensor in graph.initializer}
    for node in graph.node:
        data_inputs = node.input[:] if node.op_type == "Concat" else node.input[:1]
        if node.op_type == "Gather" and node.input[1] == name and node.input[0] in shapes:
            axis = next((attribute.i for attribute in node.attribute if attribute.name == "axis"), 0)
            yield shapes[node.input[0]][axis]
        elif node.op_type in VALUE_PRESERVING | {"Gather"} and name in data_inputs:
            for output in node.output:
                yield from _table_lengths(graph, output)


def _rename(graph: Any) -> None:
    """Give inputs and outputs numbered names, because converters rewrite unusual names and may reorder them."""
    inputs, nodes = _inputs(graph), list(graph.node)
    for kind, values in [("input", inputs), ("output", graph.output)]:
        for value, name in zip(values, names(kind, len(values)), strict=True):
            if value.name != name:
                if kind == "input":
                    nodes.insert(0, helper.make_node("Identity", [name], [value.name]))
                else:
                    nodes.append(helper.make_node("Identity", [value.name], [name]))
                value.name = name
    for field, kept in [(graph.input, inputs), (graph.node, nodes)]:
        del field[:]
        field.extend(kept)
