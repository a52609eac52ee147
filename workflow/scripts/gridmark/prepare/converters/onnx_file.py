"""Inspects a user's ONNX file, and exports a copy with fixed shapes, its inputs and a reference."""

from collections.abc import Mapping, Sequence
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from onnx import TensorProto, helper

from gridmark.base.errors import Unsupported
from gridmark.models.onnx_inputs import settle_shapes
from gridmark.prepare.converters import onnx_io
from gridmark.prepare.converters.onnx_arrays import (
    SHORT_FLOATS,
    arrays_for,
    declared_inputs,
    fixed_batch_of,
    given_arrays,
)
from gridmark.prepare.converters.onnx_precision import precision_of
from gridmark.prepare.converters.onnx_steering import Steering
from gridmark.prepare.converters.reference import save_reference
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model, names, rms

# From this version of the format on, weights need not be listed as inputs.
IR_VERSION = 4


def inspect(path: str, inputs_path: str) -> dict[str, Any]:
    """What planning needs to know about a file, or under `problem` why it cannot be measured with these inputs."""
    model = onnx_io.load_graph(path)
    weights: dict[str, int] = {}  # the bytes that each external file must have
    for _, place in onnx_io.external_tensors(model):
        weights[place.location] = max(weights.get(place.location, 0), (place.offset or 0) + (place.length or 0))
    graph = (model := onnx_io.inlined(model)).graph
    try:
        inputs = declared_inputs(graph, given := given_arrays(graph, inputs_path))
    except ValueError as error:
        return {"problem": str(error)}
    decides = Steering(graph).decides
    return {
        "inputs": inputs,
        "needed": {one.name: decides[one.name] for one in inputs if one.name in decides and one.name not in given},
        "outputs": len(graph.output),
        "fixed_batch": fixed_batch_of(graph),
        "precision": precision_of(model),
        "weights": weights,
    }


def export(case: Model, folder: Path) -> None:
    from gridmark.prepare.converters.onnx_reference import reference_of  # inspecting needs no runtime

    model = onnx_io.load(case.source)
    graph = onnx_io.inlined(model).graph
    if not all(value.type.tensor_type.elem_type not in (0, TensorProto.STRING) for value in graph.output):
        raise Unsupported("the model has an output that is no tensor of numbers")
    given = given_arrays(graph, case.inputs_source)
    shapes = settle_shapes(declared_inputs(graph, given), case.lengths, case.batch, fixed_batch_of(graph)).by_input
    inputs, steering = arrays_for(graph, shapes, given), Steering(graph)
    output_names = [value.name for value in graph.output]
    facts = {"parameters": sum(prod(tensor.dims) for tensor in graph.initializer)}

    _save_fixed(model, inputs, case.lengths, path := folder / "model.onnx")
    readable, outputs, scales, manifest = reference_of(path, inputs, output_names, steering)
    unreadable = [at for at in range(len(output_names)) if at not in readable]
    if (order := readable + unreadable) != sorted(order):
        _reorder_outputs(model.graph, order)
        onnx_io.save(model, path)
    if case.parent_source and not manifest["unverified"]:
        manifest["parent_error"] = _parent_error(case, inputs, outputs, folder)
    save_reference(folder, list(inputs.values()), outputs, scales, unread=len(unreadable), facts=facts, **manifest)


def _parent_error(case: Model, inputs: dict[str, Array], outputs: Sequence[Array], folder: Path) -> float | None:
    """The error of these outputs, if the parent's are the reference. None if they cannot be compared."""
    from gridmark.prepare.converters.onnx_reference import reference_of

    parent = onnx_io.load(case.parent_source)
    inputs = {value.name: inputs[value.name] for value in onnx_io.inputs_of(parent.graph)}
    steering = Steering(onnx_io.inlined(parent).graph)
    with TemporaryDirectory(dir=folder) as scratch:
        _save_fixed(parent, inputs, case.lengths, path := Path(scratch, "model.onnx"))
        _, expected, scales, manifest = reference_of(path, inputs, names("output", len(outputs)), steering)
    if manifest["unverified"] or [output.shape for output in outputs] != [output.shape for output in expected]:
        return None
    differences = zip(outputs, expected, scales, strict=True)
    return max(rms((output.astype(float) - right) / scale) for output, right, scale in differences)


def _save_fixed(model: Any, inputs: Mapping[str, Array], lengths: Mapping[str, int], path: Path) -> None:
    graph = model.graph
    for value in [*graph.output, *graph.value_info]:
        for dimension in value.type.tensor_type.shape.dim:
            if dimension.dim_param in lengths:
                dimension.dim_value = lengths[dimension.dim_param]
    for value in onnx_io.inputs_of(graph):
        value.type.CopyFrom(helper.make_tensor_type_proto(value.type.tensor_type.elem_type, inputs[value.name].shape))
    _rename(graph)
    model.ir_version = max(model.ir_version, IR_VERSION)
    onnx_io.save(model, path)


def _rename(graph: Any) -> None:
    """Give inputs and outputs numbered names, because converters rewrite unusual names and may reorder them."""
    inputs, nodes = onnx_io.inputs_of(graph), list(graph.node)
    for kind, values in [("input", inputs), ("output", graph.output)]:
        for value, name in zip(values, names(kind, len(values)), strict=True):
            if value.name == name:
                continue
            tensor, is_input = value.type.tensor_type, kind == "input"
            ends = ([name], [value.name]) if is_input else ([value.name], [name])
            node = helper.make_node("Identity", *ends)
            if tensor.elem_type in SHORT_FLOATS:
                node = helper.make_node("Cast", *ends, to=tensor.elem_type if is_input else TensorProto.FLOAT)
                tensor.elem_type = TensorProto.FLOAT
            nodes.insert(0 if is_input else len(nodes), node)
            value.name = name
    for field, kept in [(graph.input, inputs), (graph.node, nodes)]:
        del field[:]
        field.extend(kept)


def _reorder_outputs(graph: Any, order: Sequence[int]) -> None:
    """Put the outputs in this order, and number them again."""
    numbered, outputs = names("output", len(order)), [graph.output[at] for at in order]
    new_names = {value.name: name for value, name in zip(outputs, numbered, strict=True)}
    for node in graph.node:
        for ends in (node.input, node.output):
            ends[:] = [new_names.get(name, name) for name in ends]
    for value in outputs:
        value.name = new_names[value.name]
    del graph.output[:]
    graph.output.extend(outputs)
