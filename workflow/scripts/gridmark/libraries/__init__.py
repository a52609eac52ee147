"""The built-in adapters, one file or folder each, and the facts that they declare.

An adapter's name is its module's, with hyphens for underscores. Its source has one statement `FACTS = Facts(...)`.
Importing an adapter would load its vendor's library, so planning evaluates that statement alone. It may therefore
use only literals and the names in `__all__` below.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gridmark.base.errors import InputError

__all__ = ["BLAS", "CUDA", "NUMPY", "ONEDNN", "ONNX_MODELS", "OPENCL", "OPENMP", "TORCH", "Facts", "Look", "Preset"]

# Prefixes of the environment variables that can change the speed of these libraries.
OPENMP = ("OMP_", "GOMP_", "KMP_")
BLAS = ("OPENBLAS_", "GOTO_", *OPENMP, "MKL_", "BLIS_")
OPENCL = ("POCL_", "PYOPENCL_BUILD_OPTIONS", "CL_CONFIG_", "DPCPP_CPU_", "SYCL_CPU_", "CLBLAST_")
ONEDNN = (*OPENMP, "ONEDNN_", "DNNL_")
NUMPY = (*BLAS, "NPY_", "NUMPY_")
CUDA = ("CUBLAS", "NVIDIA_TF32_", "CUDA_LAUNCH_")
TORCH = (*BLAS, *ONEDNN, *CUDA, "TORCH_", "PYTORCH_", "ATEN_", "ROCBLAS_", "HIPBLASLT_")

# `Facts.models` for a library that reads ONNX files.
ONNX_MODELS = {"float32": "onnx", "float16": "onnx-float16", "bfloat16": "onnx", "int8": "onnx-int8"}

# The statement runs up to the next line that is not indented, a closing bracket or a comment.
FACTS_STATEMENT = re.compile(r"\nFACTS\b.*(?:\n(?![^\s)#]).*)*")


class Look(NamedTuple):
    """How figures draw a library. Each is a name from report/looks.py, or any colour or shape that Vega accepts."""

    colour: str
    marker: str


class Preset(NamedTuple):
    """One of several built-in libraries that share an adapter."""

    options: Mapping[str, object]
    look: Look | None = None


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What gridmark needs to know about an adapter without importing it."""

    # Prefixes of the environment variables that can change its speed. They are passed on, and are part of the key.
    variables: tuple[str, ...] = ()
    # The constructor's options, with their valid values. An empty tuple allows any value.
    options: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    # The options whose value is a list by nature. A list in any other makes one library for each value.
    list_options: tuple[str, ...] = ()
    # Alternative options, of which a library must have exactly one.
    exactly_one_of: tuple[str, ...] = ()
    # For an option that names a file or folder, the "module:function" that reads it during planning. The function
    # takes the path and all the options, and returns what the constructor gets. It raises ValueError for a bad path.
    option_readers: Mapping[str, str] = field(default_factory=dict)
    # Appended to the message of `gridmark tune` when the adapter has nothing to search.
    tuning_hint: str = ""

    uses_opencl: bool = False
    # For each dtype, the format that a model must be converted to.
    models: Mapping[str, str] = field(default_factory=dict)
    trains: bool = False
    # Whether it runs a program that reports its own result. Its options are then those of config/programs.py.
    is_program: bool = False
    # The last version of Python that the library has a build for, such as (3, 14).
    newest_python: tuple[int, int] | None = None

    # The built-in libraries that it provides. By default there is one, which has the adapter's name and this look.
    libraries: Mapping[str, Preset] | None = None
    look: Look | None = None


# A user's adapter declares no facts, and may use anything.
USER_ADAPTER = Facts(variables=(*NUMPY, *TORCH, *OPENCL), uses_opencl=True, models=ONNX_MODELS)
# The adapter of a library that is defined by a `function`, and the kinds of `arrays` that it can pass to one.
FUNCTION_ADAPTER = "function"
ARRAYS = ("numpy", "torch")


@cache
def adapter_facts() -> dict[str, Facts]:
    """The facts of every built-in adapter, by its name."""
    adapters = {}
    for entry in sorted(Path(__file__).parent.iterdir()):
        source = entry / "__init__.py" if entry.is_dir() else entry
        is_module = source.suffix == ".py" and not entry.name.startswith(("_", ".")) and source.is_file()
        if is_module and (facts := read_facts(source)):
            adapters[entry.stem.replace("_", "-")] = facts
    return adapters


@cache
def built_in_libraries() -> dict[str, dict[str, object]]:
    """The definition of every built-in library, as a user would write it under `libraries:`."""
    return {name: {"adapter": adapter, **preset.options} for name, (adapter, preset) in _presets().items()}


def built_in_looks() -> dict[str, Look]:
    return {name: preset.look for name, (_, preset) in _presets().items() if preset.look}


def read_facts(source: Path) -> Facts | None:
    """Evaluate a file's FACTS statement. Parsing only that statement is many times quicker than parsing the file."""
    statement = FACTS_STATEMENT.search("\n" + source.read_text(encoding="utf-8"))
    if not statement:
        return None
    namespace = {name: globals()[name] for name in __all__}
    try:
        exec(compile(statement[0], source, "exec"), namespace)
    except (SyntaxError, NameError, TypeError) as error:
        allowed = f"it may use only literals and {', '.join(__all__)}"
        raise InputError(f"{source}: FACTS cannot be read without importing the file: {error}; {allowed}") from error
    if not isinstance(facts := namespace.get("FACTS"), Facts):
        raise InputError(f"{source}: expected `FACTS = Facts(...)`")
    return facts


def _presets() -> dict[str, tuple[str, Preset]]:
    """For each built-in library, its adapter's name and its preset."""
    found: dict[str, tuple[str, Preset]] = {}
    for adapter, facts in adapter_facts().items():
        presets = {adapter: Preset({}, facts.look)} if facts.libraries is None else facts.libraries
        for name, preset in presets.items():
            if name in found:
                raise InputError(f"the adapters {found[name][0]} and {adapter} both provide the library {name!r}")
            found[name] = adapter, preset
    return found
