"""Reads, walks and writes ONNX models."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
import onnx.inliner
from onnx.external_data_helper import ExternalDataInfo, _get_all_tensors, uses_external_data

from gridmark.models.onnx_inputs import weights_path


def load_graph(path: str) -> Any:
    """The model without its external weights."""
    model = onnx.load(path, "protobuf", load_external_data=False)
    if not model.graph.node:
        raise ValueError("it holds no graph")
    return model


def load(path: str) -> Any:
    """The whole model. ONNX's own loader refuses weights behind a link, as in the Hugging Face cache."""
    model = load_graph(path)
    for tensor, place in external_tensors(model):
        with weights_path(path, place.location).open("rb") as file:
            file.seek(place.offset or 0)
            tensor.raw_data = file.read(place.length)
        tensor.data_location = onnx.TensorProto.DEFAULT
        del tensor.external_data[:]
    return model


def external_tensors(model: Any) -> list[tuple[Any, Any]]:
    """Each tensor whose values are in another file, with its place there."""
    return [(tensor, ExternalDataInfo(tensor)) for tensor in tensors_in(model) if uses_external_data(tensor)]


def tensors_in(model: Any) -> list[Any]:
    """The weights and constants, those of subgraphs too."""
    return list(_get_all_tensors(model))


def inlined(model: Any) -> Any:
    """The model with each call of a local function replaced by its body, so that a walk sees every operator."""
    return onnx.inliner.inline_local_functions(model) if model.functions else model


def save(model: Any, path: Path) -> None:
    onnx.save(model, path, save_as_external_data=is_large(model), location=f"{path.name}.data")


def is_large(model: Any) -> bool:
    """Whether the weights need an external file: a protobuf message holds at most 2 GiB."""
    return bool(sum(len(tensor.raw_data) for tensor in model.graph.initializer) > 0.9 * onnx.checker.MAXIMUM_PROTOBUF)


def inputs_of(graph: Any) -> list[Any]:
    """The graph's real inputs. Older files also list their weights as inputs."""
    weights = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def nodes_in(graph: Any) -> Iterator[Any]:
    """Every node, those of subgraphs too."""
    for node in graph.node:
        yield node
        for subgraph in subgraphs_of(node):
            yield from nodes_in(subgraph)


def subgraphs_of(node: Any) -> list[Any]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def attribute_of(node: Any, name: str, default: Any = None) -> Any:
    return next((onnx.helper.get_attribute_value(found) for found in node.attribute if found.name == name), default)


def constants_in(graph: Any) -> dict[str, Any]:
    """The tensor of each initialiser and Constant node, by the name that nodes know it by."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and (tensor := attribute_of(node, "value")) is not None:
            constants[node.output[0]] = tensor
        for subgraph in subgraphs_of(node):
            constants |= constants_in(subgraph)
    return constants
