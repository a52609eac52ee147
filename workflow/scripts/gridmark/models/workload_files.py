"""Loading a user's workload file, in gridmark's format or KernelBench's. Only workers do this."""

import importlib
import random
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from gridmark.base.errors import Failure
from gridmark.base.user_files import run_file
from gridmark.workloads.dtypes import Array
from gridmark.workloads.files import MODULE_VALUES, FileCase
from gridmark.workloads.functions import Functions, named_by, parts_of


@dataclass(frozen=True)
class FileFunctions(Functions):
    """They work on tensors if `inputs` gives tensors. Other processes get NumPy arrays either way."""

    takes_tensors: bool = False
    has_hard_inputs: bool = True

    def draw(self, seed: int) -> dict[str, Any]:
        return {name: as_array(value) for name, value in self.draw_as_given(seed).items()}

    def draw_as_given(self, seed: int) -> Mapping[str, Any]:
        # A file may draw from the global generators too.
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)
        drawn = self.inputs(np.random.default_rng(seed), **named_by(self.inputs, self.parameters))
        if not (isinstance(drawn, Mapping) and all(isinstance(name, str) for name in drawn)):
            raise Failure("crashed", f"`inputs` must return a dict of arrays by name, not {type(drawn).__name__}")
        return drawn

    def evaluate(self, values: Mapping[str, Any], dtype: str) -> list[Array]:
        if not self.takes_tensors:
            return super().evaluate(values, dtype)
        torch = importlib.import_module("torch")
        tensors = dict(values)
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                tensors[name] = torch.tensor(value, dtype=getattr(torch, dtype) if value.dtype.kind == "f" else None)
        with torch.no_grad():
            return [np.asarray(as_array(part)) for part in parts_of(self.call_on_tensors(tensors, dtype))]

    def call_on_tensors(self, tensors: Mapping[str, Any], dtype: str) -> Any:
        return self.call_reference(tensors)

    def is_repeatable(self, values: Mapping[str, Any], dtype: str) -> bool:
        """Whether calls need no reset between them. Only a model can be reset."""
        return True


def functions_of(case: FileCase) -> FileFunctions:
    if MODULE_VALUES in case.arguments:
        problem = importlib.import_module("gridmark.models.kernelbench").problem_of(case)
        assert isinstance(problem, FileFunctions)
        return problem
    module = _module(case.source)
    for name in ("inputs", "reference"):
        if not callable(getattr(module, name, None)):
            raise Failure("crashed", f"it has no function `{name}`")
    return FileFunctions(
        module.inputs,
        module.reference,
        getattr(module, "flops", None),
        case.arguments | {"dtype": case.dtype},
        case.signature.takes_tensors,
        bool(getattr(module, "hard_inputs", True)),
    )


def is_tensor(value: object) -> bool:
    return (torch := sys.modules.get("torch")) is not None and isinstance(value, torch.Tensor)


def as_array(value: Any) -> Any:
    """A tensor as an array, and one of NumPy's scalars as Python's. Anything else stays as it is."""
    if is_tensor(value):
        is_bfloat16 = value.dtype == sys.modules["torch"].bfloat16
        return (value.float() if is_bfloat16 else value).numpy(force=True)
    return value.item() if isinstance(value, np.generic) else value


@cache
def _module(source: str) -> ModuleType:
    return run_file(Path(source))
