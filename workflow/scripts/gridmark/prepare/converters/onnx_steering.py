"""Finds the inputs of an ONNX graph whose values steer its work, by following values from node to node."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from onnx import helper

from gridmark.prepare.converters.onnx_io import inputs_of, subgraphs_of

SHAPE, STEPS, LENGTHS = "a shape", "the number of steps", "the sequence lengths"
REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
# By operator: what the values of some of its operands decide, and the positions of those operands.
STEERING: dict[str, tuple[str, Collection[int]]] = {
    "If": ("the branch", [0]),
    "Loop": (STEPS, [0, 1]),
    "Dropout": ("the mode", [2]),
    "NonMaxSuppression": ("the number of boxes", range(5)),
    "Attention": (LENGTHS, [6]),
    **dict.fromkeys(["LSTM", "GRU", "RNN"], (LENGTHS, [4])),
    **dict.fromkeys(["ConstantOfShape", "Range"], (SHAPE, range(3))),
    **dict.fromkeys(["BlackmanWindow", "HammingWindow", "HannWindow", "MelWeightMatrix"], (SHAPE, range(2))),
    **dict.fromkeys(["Reshape", "Expand", "Tile", "Slice", "Split", "SplitToSequence"], (SHAPE, range(1, 5))),
    **dict.fromkeys(["Squeeze", "Unsqueeze", "Resize", "Upsample", "TopK", "DFT", "Col2Im"], (SHAPE, range(1, 4))),
    **dict.fromkeys(["OneHot", "CenterCropPad", "AffineGrid", "CumSum"], (SHAPE, [1])),
    **dict.fromkeys([f"Reduce{kind}" for kind in REDUCTIONS], (SHAPE, [1])),
    **dict.fromkeys(["Pad", "STFT"], (SHAPE, [1, 3])),
    "MaxUnpool": (SHAPE, [2]),
}
# Operators that keep as many elements as the values of this operand say. That steers the work if a layer follows.
SELECTING = {"NonZero": 0, "Unique": 0, "Compress": 1}
LAYER_WORDS = ("Conv", "Gemm", "MatMul", "Einsum", "Attention", "LSTM", "GRU", "RNN", "RoiAlign")
# Operators that read the values of only this many operands. Of the others they take the shape or type.
READ_OPERANDS = dict.fromkeys(["Shape", "Size", "EyeLike", "RandomNormalLike", "RandomUniformLike"], 0)
READ_OPERANDS |= {"SequenceLength": 0, "CastLike": 1}
RANDOM = {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Bernoulli", "Multinomial"}
STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
# Stands for the random operators, where the name of an input is expected. No input has an empty name.
CHANCE = ""


class Origin(NamedTuple):
    """An input that a value depends on."""

    name: str
    selected_by: str = ""  # the operator through which the input decides the value's size, if any


Origins = dict[str, frozenset[Origin]]  # by the name of a value


class Steering:
    """What the inputs of a graph decide besides the values of its outputs."""

    def __init__(self, graph: Any) -> None:
        self.decides: dict[str, str] = {}  # by input, in words, as in "the branch in the operator If"
        self.selecting: set[str] = set()  # inputs that decide the size of a value, whether or not a layer follows
        self.random_operators: set[str] = set()
        inputs = inputs_of(graph)
        # What an operator of another domain does with a few integers is unknown; most often they are lengths.
        self._counts = {value.name for value in inputs if _holds_counts(value)}
        self._follow(graph, {value.name: frozenset([Origin(value.name)]) for value in inputs})

    def changes_sizes(self, name: str) -> bool:
        return name in self.decides or name in self.selecting

    def _follow(self, graph: Any, origins: Origins) -> list[frozenset[Origin]]:
        """Note what each node's operands decide. Returns the origins of the graph's outputs."""
        for node in graph.node:
            operands = [origins.get(name, frozenset()) for name in node.input]
            self._note(node, operands)
            results = frozenset[Origin]().union(*operands[: READ_OPERANDS.get(node.op_type)])
            if node.op_type in SELECTING:
                selecting = {origin.name for origin in operands[SELECTING[node.op_type]]}
                self.selecting |= selecting
                results |= {Origin(name, node.op_type) for name in selecting}
            if node.op_type in RANDOM or (node.op_type == "Dropout" and any(node.input[2:])):
                self.random_operators.add(node.op_type)
                results |= {Origin(CHANCE)}
            origins |= dict.fromkeys(filter(None, node.output), results)
            if subgraphs := subgraphs_of(node):
                outputs = [self._follow_subgraph(node, subgraph, origins, operands) for subgraph in subgraphs]
                for name, *branches in zip(node.output, *outputs, strict=False):
                    origins[name] = frozenset[Origin]().union(*branches, *operands[:1])
        return [origins.get(value.name, frozenset()) for value in graph.output]

    def _follow_subgraph(
        self, node: Any, subgraph: Any, outer: Origins, operands: list[frozenset[Origin]]
    ) -> list[frozenset[Origin]]:
        """A Loop's body takes the step, the condition and the carried values, and returns all of those but the step."""
        is_loop, names = node.op_type == "Loop", [value.name for value in subgraph.input]
        given = dict.fromkeys(names, frozenset[Origin]()) | dict(zip(names, operands, strict=False))
        while True:
            outputs = self._follow(subgraph, outer | given)
            carried = {name: given[name] | found for name, found in zip(names[is_loop:], outputs, strict=False)}
            if carried.items() <= given.items():
                break
            given |= carried
        if is_loop:
            self._blame(outputs[0], STEPS, node)
        return outputs[is_loop:]

    def _note(self, node: Any, operands: list[frozenset[Origin]]) -> None:
        what, positions = STEERING.get(node.op_type, ("", []))
        for position, origins in enumerate(operands):
            if position in positions and node.domain in STANDARD_DOMAINS:
                self._blame(origins, what, node)
            if node.domain not in STANDARD_DOMAINS and position:
                self._blame((origin for origin in origins if origin.name in self._counts), "a setting", node)
            if any(word in node.op_type for word in LAYER_WORDS):
                self._blame((origin for origin in origins if origin.selected_by), "the amount of data", node)

    def _blame(self, origins: Iterable[Origin], what: str, node: Any) -> None:
        for origin in origins:
            self.decides.setdefault(origin.name, f"{what} in the operator {node.op_type}")


def _holds_counts(value: Any) -> bool:
    tensor = value.type.tensor_type
    return bool(
        tensor.elem_type
        and helper.tensor_dtype_to_np_dtype(tensor.elem_type).kind in "biu"
        and len(tensor.shape.dim) < 2
    )
