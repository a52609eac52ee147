"""A whole model, in inference or training. Its shapes, inputs and reference are read from its export folder."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import Field, dataclass, field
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
    "inference": {"float64": 1e-4, "float32": 1e-4, "float16": 0.04, "int16": 0.04, "bfloat16": 0.2}
    | dict.fromkeys(["int8", "float8", "int4", "float4", "int2"], 0.5),
    # A rounding error that flips a ReLU or a maximum changes the gradients by far more than its own size.
    "training": {"float32": 0.02, "bfloat16": 0.5},
}
# No low-precision format gets an error this small. A runtime that does has computed in float32.
AS_EXACT_AS_FLOAT32 = 2e-5
NOT_EXPORTED = {"inputs": [], "outputs": [], "flops": 0, "facts": {}}
# gridmark converts a float32 model to these. Only a file that was saved in one of the others can have it.
CONVERTED_DTYPES = ("float32", "float16", "bfloat16", "int8")
Dtype = Literal["float32", "float16", "bfloat16", "int8", "float64", "int16", "float8", "int4", "float4", "int2"]


@dataclass(frozen=True, kw_only=True)
class Model(Case):
    workload: ClassVar[str] = "model"
    unit: ClassVar[Unit] = "items/s"
    is_heavy: ClassVar[bool] = True
    has_fixed_inputs: ClassVar[bool] = True
    is_slow_to_prepare: ClassVar[bool] = True
    has_ceiling: ClassVar[bool] = False  # its speed is in items/s
    baseline: ClassVar[str | None] = "torch"

    dtype: Dtype = "float32"
    phase: Literal["inference", "training"] = "inference"
    model: str  # a name in the zoo, or the name of an ONNX file
    batch: int = 1
    dimensions: str = ""  # as in height=224,width=224
    pretrained: bool = False
    inputs_file: str = field(default="", metadata={"key": "inputs"})  # the name of a file with an ONNX file's inputs
    parent: str = ""  # the name of the ONNX file that this one was quantised from
    file: str = ""  # a digest of an ONNX file
    data: str = ""  # a digest of the files that go with it: external weights, inputs and parent

    # A digest of the case as the suite wrote it, with its paths. It tells files of one name apart that are absent.
    asked: str = ""
    # What planning has read from an ONNX file: that it is not float32, and so is not converted; and its parent's case.
    is_as_saved: bool = field(default=False, compare=False)
    parent_id: str = field(default="", compare=False)

    # Paths on this machine. They are not part of the case's identity.
    source: str = field(default="", compare=False)
    inputs_source: str = field(default="", compare=False)
    parent_source: str = field(default="", compare=False)
    exported: str = field(default="", compare=False)
    converted: str = field(default="", compare=False)  # in this library's format; empty if it has none

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_file and self.pretrained:
            raise ValueError(f"{self.model} has its own weights, so `pretrained` cannot apply to it")
        if not self.is_file and (self.inputs_file or self.parent):
            raise ValueError(f"`inputs` and `parent` are for ONNX files, and {self.model} is not one")
        if not self.is_file and self.dtype not in CONVERTED_DTYPES:
            raise ValueError(f"{self.model} can run in {', '.join(CONVERTED_DTYPES)}, but not in {self.dtype}")

    @classmethod
    def parameters(cls) -> list["Field[Any]"]:
        return [parameter for parameter in super().parameters() if parameter.name != "asked"]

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
        """Those that `parts` has no room for come last: their size is random, or their values are not finite."""
        return names("output", len(self.manifest["outputs"]) + self.manifest.get("unread", 0))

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
        if not self.converted and self.is_as_saved and not self.accumulates:
            raise Unsupported(f"does not read ONNX itself, and converting the {self.dtype} file could change it")
        if not self.converted:
            what = "an ONNX file" if self.is_file else "a model"
            raise Unsupported(f"has no {self.phase} of {what} in {self.dtype} on this device")
        if failure := outcome_in(self.exported) or outcome_in(self.converted):
            raise failure
        if self.least_error and not self.manifest["stale_error"]:
            raise Unsupported(f"the model's output cannot be checked, so nothing would show that {self.dtype} is used")

    def suits(self, dtypes: Collection[str]) -> bool:
        """A file that is measured as it was saved goes to any runtime, which computes it as it would for anyone."""
        return self.is_as_saved or super().suits(dtypes)

    @property
    def why_unverified(self) -> str | None:
        """Why passing the check does not show that a runtime is right. The case is timed all the same."""
        is_stale_right = self.manifest.get("stale_error", 1) < 1.25 * TOLERANCES[self.phase].get(self.dtype, 0)
        too_constant = f"the model's output depends too little on its input to be checked in {self.dtype}"
        return self.manifest.get("unverified") or (too_constant if is_stale_right else None)

    @property
    def origin(self) -> str:
        return Path(self.converted).name

    @property
    def provenance(self) -> dict[str, Any]:
        parent = self.parent_id and {"case_id": self.parent_id, "error": self.manifest.get("parent_error")}
        optional = {"asked": self.asked, "unverified": self.why_unverified, "parent": parent}
        return {"model": self.manifest["facts"]} | {name: value for name, value in optional.items() if value}

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.batch,)

    @property
    def traits(self) -> list[str]:
        return [
            self.model,
            self.inputs_file and f"on {self.inputs_file}",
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
        """An input that steers the work is held constant, so that every call does the same work."""
        held, inputs = self.manifest.get("held", []), enumerate(self.manifest["inputs"])
        return tuple(Operand(tuple(shape), dtype, constant=at in held) for at, (shape, dtype) in inputs)

    @property
    def output(self) -> Operand:
        return Operand((max(1, sum(map(prod, self.manifest["outputs"]))),), "float32")

    def parts(self, output: Array) -> list[Array]:
        """In training: the loss, then a sample of the gradients, then the same sample of the new weights."""
        shapes = self.manifest["outputs"]
        pieces = np.split(output, list(accumulate(map(prod, shapes))))[:-1]
        return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    @property
    def tolerance(self) -> float:
        return TOLERANCES[self.phase][self.dtype]

    @property
    def least_error(self) -> float:
        return 0 if self.dtype == "float32" or self.is_as_saved else AS_EXACT_AS_FLOAT32

    def decoys(self, rotated: list[Array]) -> list[Array]:
        return [x if operand.constant else negated(x) for operand, x in zip(self.inputs, rotated, strict=True)]

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        for array, exported in zip(inputs, self.exported_inputs().values(), strict=True):
            array[...] = exported

    def exported_inputs(self) -> dict[str, Array]:
        with np.load(Path(self.exported, ARRAYS)) as arrays:
            return {name: arrays[name] for name in self.input_names}

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        with np.load(Path(self.exported, ARRAYS)) as arrays:
            expected, scale = arrays["expected"], arrays["scale"]

        return lambda output: float(np.max([0, *map(rms, self.parts((output[: expected.size] - expected) / scale))]))


@cache
def _manifest(folder: str) -> dict[str, Any]:
    return dict(json.loads(Path(folder, MANIFEST).read_bytes()))


def names(kind: str, count: int) -> list[str]:
    """The names of a model's inputs or outputs. They are the same in every format."""
    return [f"gridmark_{kind}{index}" for index in range(count)]


def negated(array: Array) -> Array:
    """Negate an array of floats. An image that is only shifted by a pixel would give nearly the same output."""
    return np.asarray(-array if array.dtype.kind == "f" else array)


def rms(array: Array) -> float:
    return float(np.sqrt(np.mean(np.square(array, dtype=np.float64)))) if array.size else 0


def outcome_in(folder: str | Path) -> Failure | None:
    """The failure that an export or conversion recorded in its folder, or None if it succeeded."""
    outcome = json.loads(Path(folder, OUTCOME).read_bytes())
    return None if outcome["status"] == "ok" else Failure(outcome["status"], outcome["reason"])
