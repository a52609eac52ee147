"""A user's ONNX file: what it takes, and a copy with fixed shapes, seeded inputs and a reference."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.external_data_helper import ExternalDataInfo, _get_all_tensors, uses_external_data

from gridmark.base.errors import Unsupported
from gridmark.models import inputs as samples
from gridmark.workloads.model import Model, names

# Operators through which whole numbers reach a table's lookup unchanged.
PASSING = {"Cast", "Concat", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Transpose"}
PASSING |= {"Unsqueeze"}


def inspect(path: str) -> dict[str, Any]:
    """Each input's shape, with a name or None for a free dimension; and the files that hold the weights."""
    model = onnx.load(path, "protobuf", load_external_data=False)
    if not model.graph.node:
        raise ValueError("it holds no graph")
    tensors = filter(uses_external_data, _get_all_tensors(model))
    return {
        "shapes": {each.name: _shape(each) for each in _inputs(model.graph)},
        "weights": sorted({str(Path(path).parent / ExternalDataInfo(each).location) for each in tensors}),
    }


def export(case: Model, folder: Path) -> None:
    """The reference is ONNX Runtime's, with every optimisation off: nothing runs all of ONNX in float64."""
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
    inputs = [_described(graph, each).draw(rng) for each in _inputs(graph)]
    _rename(graph)
    save(model, path := folder / "model.onnx")

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    outputs, on_decoys = (
        session.run(None, dict(zip(names("input", len(inputs)), given, strict=True)))
        for given in (inputs, samples.decoys_of(inputs))
    )
    if not all(isinstance(each, np.ndarray) and each.dtype.kind in "biuf" for each in outputs):
        raise Unsupported("the model has an output that is no tensor of numbers")
    scales, stale_error = samples.scales_of(outputs, on_decoys)
    facts = {"parameters": sum(prod(each.dims) for each in graph.initializer)}
    samples.save(folder, inputs, outputs, scales, flops=0, facts=facts, stale_error=stale_error)


def save(model: Any, path: Path) -> None:
    onnx.save(model, path, save_as_external_data=is_large(model), location=f"{path.name}.data")


def is_large(model: Any) -> bool:
    """One message holds 2 GiB at most."""
    return bool(sum(len(each.raw_data) for each in model.graph.initializer) > 0.9 * onnx.checker.MAXIMUM_PROTOBUF)


def _inputs(graph: Any) -> list[Any]:
    """Older files list their weights as inputs too."""
    weights = {each.name for each in graph.initializer}
    return [each for each in graph.input if each.name not in weights]


def _shape(value: Any) -> list[int | str | None]:
    if not value.type.tensor_type.HasField("shape") or value.type.tensor_type.elem_type == onnx.TensorProto.STRING:
        raise ValueError(f"its input {value.name!r} is no tensor of numbers with a known rank")
    return [max(0, each.dim_value) or each.dim_param or None for each in value.type.tensor_type.shape.dim]


def _described(graph: Any, value: Any) -> samples.Input:
    """Whole numbers stay within any table that they index. Otherwise a mask is all ones, and the rest 0 or 1."""
    dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
    shape = tuple(each.dim_value for each in value.type.tensor_type.shape.dim)
    if dtype.kind == "f":
        return samples.Input(shape, dtype.name)
    if rows := min(_tables(graph, value.name), default=256 * (dtype == np.uint8)):
        return samples.Input(shape, dtype.name, min(rows, np.iinfo(dtype).max + 1))
    return samples.Input(shape, dtype.name, least=int("mask" in value.name.casefold()))


def _tables(graph: Any, name: str) -> Iterator[int]:
    shapes = {each.name: each.dims for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "Gather" and node.input[1] == name and node.input[0] in shapes:
            yield shapes[node.input[0]][next((each.i for each in node.attribute if each.name == "axis"), 0)]
        elif node.op_type in PASSING | {"Gather"} and name in node.input[: None if node.op_type == "Concat" else 1]:
            for output in node.output:
                yield from _tables(graph, output)


def _rename(graph: Any) -> None:
    """Converters change names that they dislike, and some the order too."""
    inputs, nodes = _inputs(graph), list(graph.node)
    for kind, values in [("input", inputs), ("output", graph.output)]:
        for value, name in zip(values, names(kind, len(values)), strict=True):
            if value.name != name:
                ends = [[name], [value.name]] if kind == "input" else [[value.name], [name]]
                nodes.insert(0 if kind == "input" else len(nodes), helper.make_node("Identity", *ends))
                value.name = name
    for field, kept in [(graph.input, inputs), (graph.node, nodes)]:
        del field[:]
        field.extend(kept)
