"""A whole model, in inference or training. Its shapes, inputs and reference are read from its export folder."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from math import prod
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np

from gridmark.base.errors import Failure, Unsupported
from gridmark.workloads.case import Case, Operand, Unit
from gridmark.workloads.dtypes import Array

# Files in an export's folder. A conversion's folder also gets OUTCOME when it ends.
MANIFEST, ARRAYS, OUTCOME = "manifest.json", "arrays.npz", "outcome.json"
TOLERANCES = {
    "inference": {"float32": 1e-4, "float16": 0.04, "bfloat16": 0.2, "int8": 0.5},
    # A rounding error that flips a ReLU or a maximum changes the gradients by far more than its own size.
    "training": {"float32": 0.02, "bfloat16": 0.5},
}
# No low-precision format gets an error this small. A runtime that does has computed in float32.
AS_EXACT_AS_FLOAT32 = 2e-5
NOT_EXPORTED = {"inputs": [], "outputs": [], "flops": 0, "facts": {}}


@dataclass(frozen=True, kw_only=True)
class Model(Case):
    workload: ClassVar[str] = "model"
    unit: ClassVar[Unit] = "items/s"
    is_heavy: ClassVar[bool] = True
    has_fixed_inputs: ClassVar[bool] = True
    is_slow_to_prepare: ClassVar[bool] = True
    has_ceiling: ClassVar[bool] = False  # its speed is in items/s
    baseline: ClassVar[str | None] = "torch"

    dtype: Literal["float32", "float16", "bfloat16", "int8"] = "float32"
    phase: Literal["inference", "training"] = "inference"
    model: str  # a name in the zoo, or the name of an ONNX file
    batch: int = 1
    dimensions: str = ""  # as in height=224,width=224
    pretrained: bool = False
    file: str = ""  # a digest of an ONNX file

    # Paths on this machine. They are not part of the case's identity.
    source: str = field(default="", compare=False)
    exported: str = field(default="", compare=False)
    converted: str = field(default="", compare=False)  # in this library's format; empty if it has none

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_file and self.pretrained:
            raise ValueError(f"{self.model} has its own weights, so `pretrained` cannot apply to it")

    @classmethod
    def methods_note(cls, cases: Sequence[Self]) -> str:
        has_given_weights = any(case.pretrained or case.file for case in cases)
        weights = "the same" if has_given_weights else "seeded and calibrated"
        return f"Models ran with {weights} weights on every runtime."

    @property
    def is_file(self) -> bool:
        return self.model.casefold().endswith(".onnx")

    @property
    def lengths(self) -> dict[str, int]:
        pairs = (setting.rpartition("=") for setting in self.dimensions.split(",") if setting)
        return {name: int(length) for name, _, length in pairs}

    @property
    def input_names(self) -> list[str]:
        return names("input", len(self.inputs))

    @property
    def output_names(self) -> list[str]:
        return names("output", len(self.manifest["outputs"]))

    def path(self, suffix: str) -> str:
        """The path of the model in the format that the library reads."""
        return f"{self.converted}/model.{suffix}"

    @property
    def manifest(self) -> dict[str, Any]:
        try:
            return _manifest(self.exported) if self.exported else NOT_EXPORTED
        except FileNotFoundError:
            return NOT_EXPORTED

    @property
    def nbytes(self) -> int:
        """Not cached, unlike in `Case`: planning reads it before the export, when the shapes are unknown."""
        return sum(operand.nbytes for operand in [*self.inputs, self.output])

    def require(self) -> None:
        if not self.converted:
            what = "an ONNX file" if self.is_file else "a model"
            raise Unsupported(f"has no {self.phase} of {what} in {self.dtype} on this device")
        if failure := outcome_in(self.exported) or outcome_in(self.converted):
            raise failure
        if self.manifest["stale_error"] < 1.25 * self.tolerance:
            raise Unsupported(f"the model's output depends too little on its input to be checked in {self.dtype}")

    @property
    def origin(self) -> str:
        return Path(self.converted).name

    @property
    def provenance(self) -> dict[str, Any]:
        return {"model": self.manifest["facts"]}

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.batch,)

    @property
    def traits(self) -> list[str]:
        return [
            self.model,
            self.dimensions,
            "pretrained" if self.pretrained else "",
            "training" if self.accumulates else "",
        ]

    @property
    def label(self) -> str:
        return f"{self.variant} batch {self.batch}"

    @property
    def flops(self) -> int:
        return int(self.manifest["flops"])

    @property
    def bytes_moved(self) -> int:
        return 0  # the traffic depends on which layers a runtime fuses

    @property
    def accumulates(self) -> bool:
        return self.phase == "training"

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return tuple(Operand(tuple(shape), dtype) for shape, dtype in self.manifest["inputs"])

    @property
    def output(self) -> Operand:
        return Operand((sum(map(prod, self.manifest["outputs"])),), "float32")

    def parts(self, output: Array) -> list[Array]:
        """In training: the loss, then a sample of the gradients, then the same sample of the new weights."""
        shapes = self.manifest["outputs"]
        pieces = np.split(output, list(accumulate(map(prod, shapes)))[:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    @property
    def tolerance(self) -> float:
        return TOLERANCES[self.phase][self.dtype]

    @property
    def least_error(self) -> float:
        return 0 if self.dtype == "float32" else AS_EXACT_AS_FLOAT32

    def decoys(self, rotated: list[Array]) -> list[Array]:
        return negated(rotated)

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        for array, exported in zip(inputs, self.exported_inputs().values(), strict=True):
            array[...] = exported

    def exported_inputs(self) -> dict[str, Array]:
        with np.load(Path(self.exported, ARRAYS)) as arrays:
            return {name: arrays[name] for name in self.input_names}

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        with np.load(Path(self.exported, ARRAYS)) as arrays:
            expected, scale = arrays["expected"], arrays["scale"]

        return lambda output: float(np.max(list(map(rms, self.parts((output - expected) / scale)))))


@cache
def _manifest(folder: str) -> dict[str, Any]:
    return dict(json.loads(Path(folder, MANIFEST).read_bytes()))


def names(kind: str, count: int) -> list[str]:
    """The names of a model's inputs or outputs. They are the same in every format."""
    return [f"gridmark_{kind}{index}" for index in range(count)]


def negated(arrays: list[Array]) -> list[Array]:
    """Negate the float arrays. An image that is only shifted by a pixel would give nearly the same output."""
    return [np.asarray(-array) if array.dtype.kind == "f" else array for array in arrays]


def rms(array: Array) -> float:
    return float(np.sqrt(np.mean(np.square(array, dtype=np.float64)))) if array.size else 0


def outcome_in(folder: str | Path) -> Failure | None:
    """The failure that an export or conversion recorded in its folder, or None if it succeeded."""
    outcome = json.loads(Path(folder, OUTCOME).read_bytes())
    return None if outcome["status"] == "ok" else Failure(outcome["status"], outcome["reason"])
