"""A kernel that is a plain function of the user's. Without a file, it is the workload's own reference."""

import importlib
import inspect
import json
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from gridmark.adapter import Adapter, Call, Description, Returning, Target, Unsupported
from gridmark.base.digests import file_digest
from gridmark.base.errors import Failure, unknown
from gridmark.base.user_files import run_file
from gridmark.libraries import NUMPY, TORCH, Facts, Look, Preset
from gridmark.libraries.function.arrays import Arrays
from gridmark.models.workload_files import functions_of
from gridmark.workloads import Case, FileCase
from gridmark.workloads.files import MODULE_VALUES
from gridmark.workloads.functions import FunctionCase, Functions, named_by

FACTS = Facts(
    variables=(*NUMPY, *TORCH, "TORCHINDUCTOR_", "TRITON_", "NUMBA_"),
    options={"path": (), "function": (), "arrays": ("numpy", "torch")},
    libraries={"reference": Preset({}, Look("black", "shield"))},
)


class Function(Adapter):
    """`arrays` is numpy or torch. By default it is whichever the workload's own `inputs` gives."""

    dtypes = ("float32", "float64", "float16", "bfloat16")

    def __init__(
        self, target: Target, /, path: str | None = None, function: str = "", arrays: str | None = None, **options: Any
    ) -> None:
        super().__init__(target)
        self.options, self.chosen_arrays = options, arrays
        # Only tensors can be on a GPU, so the reference must take them there.
        self._use("torch" if arrays == "torch" or (target.kind == "gpu" and not path) else "numpy")
        self.kernel = _function_in(Path(path), function, json.loads(options.get(MODULE_VALUES, "{}"))) if path else None

    def describe(self) -> Description:
        return self.arrays.describe()

    def begin(self, case: Case) -> None:
        assert isinstance(case, FunctionCase)
        self.case, native = case, "torch" if case.signature.takes_tensors else "numpy"
        kind = self.chosen_arrays or native
        if self.target.kind == "gpu" and kind != "torch":
            raise Unsupported("the reference works on NumPy's arrays, so it runs only on a CPU")
        if case.dtype == "bfloat16" and kind != "torch":
            raise Unsupported("NumPy has no bfloat16; use `arrays: torch`")
        self._use(kind)
        self.arrays.begin(case)

    def plain_function(self, case: FunctionCase, *buffers: Any) -> Call | Returning:
        *inputs, output = buffers
        specs = zip(case.signature.inputs, inputs, strict=True)
        values = {spec.name: self.arrays.given(buffer).reshape(spec.shape) for spec, buffer in specs}
        values |= case.signature.constants
        if MODULE_VALUES in case.arguments:
            models = importlib.import_module("gridmark.models.kernelbench")
            return Returning(models.problem_of(case).timed_call(self.kernel, values, case, self.arrays.device))
        kernel = self.kernel or _functions(case).reference
        try:
            takes = inspect.signature(kernel)
        except ValueError:  # as with many functions of C extensions
            return Returning(partial(kernel, *values.values(), **self.options))
        keywords = {name: value for name, value in named_by(kernel, case.arguments).items() if name not in values}
        if "out" in takes.parameters and "out" not in values:
            parts = self.arrays.parts(case, output)
            keywords["out"] = parts[0] if len(parts) == 1 else tuple(parts)
        call = _bound(kernel, takes, values, keywords | self.options)
        return call if "out" in keywords else Returning(call)

    def _use(self, kind: str) -> None:
        if getattr(self, "kind", None) != kind:
            tensors = importlib.import_module("gridmark.libraries.function.tensors") if kind == "torch" else None
            self.kind: str = kind
            self.arrays: Arrays = (tensors.Tensors if tensors else Arrays)(self.target)
            for name in ("allocate", "upload", "download", "is_overrun", "wait", "evict_caches"):
                setattr(self, name, getattr(self.arrays, name))


def _function_in(path: Path, name: str, module_values: Mapping[str, Any]) -> Callable[..., Any]:
    # PyTorch builds an extension in a folder of its name, and many kernels' files use the same name.
    extensions = os.environ.get("TORCH_EXTENSIONS_DIR") or Path.home() / ".cache/torch_extensions"
    os.environ["TORCH_EXTENSIONS_DIR"] = str(Path(extensions, file_digest(path)[:16]))
    names = vars(run_file(path, module_values))
    if not callable(function := names.get(name)):
        defined = [key for key, value in names.items() if callable(value) and not key.startswith("_")]
        raise Failure("crashed", f"in {path.name}: {unknown('function', name, defined)}")
    return function  # type: ignore[no-any-return]


def _functions(case: FunctionCase) -> Functions:
    functions = functions_of(case) if isinstance(case, FileCase) else case.runner
    assert isinstance(functions, Functions)
    return functions


def _bound(
    kernel: Callable[..., Any], takes: inspect.Signature, inputs: Mapping[str, Any], keywords: Mapping[str, Any]
) -> Call:
    """Pass by position what can be, which costs less in each call."""
    given = {**inputs, **keywords}
    by_position = [name for name, parameter in takes.parameters.items() if parameter.kind is parameter.POSITIONAL_ONLY]
    first = [given.pop(name) for name in by_position if name in given]
    try:
        arguments = takes.bind(*first, **given)
    except TypeError as error:
        names = ", ".join([*inputs, *keywords])
        raise Failure("crashed", f"the function takes {takes}, but is given {names} by name: {error}") from None
    return partial(kernel, *arguments.args, **arguments.kwargs)
