"""What `gridmark check` is asked: a problem with one case, and the candidates for it."""

import ast
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gridmark.base.errors import InputError, unknown
from gridmark.base.user_files import assigned_names
from gridmark.config.documents import Document
from gridmark.config.names import device_requests, libraries_named, library_named, library_names
from gridmark.config.parameters import readers
from gridmark.config.settings import Configuration
from gridmark.config.study import DeviceRequest, Effort, Library
from gridmark.config.suites import Suite
from gridmark.config.values import read_as
from gridmark.config.workload_files import names_a_file, parsed, workload_name
from gridmark.libraries import FUNCTION_ADAPTER
from gridmark.workloads import Case, FileCase
from gridmark.workloads.files import MODULE_VALUES, file_workload_with
from gridmark.workloads.functions import COMMON_PARAMETERS

# A function in a file that imports one of these is given tensors.
TENSOR_PACKAGES = {"torch", "triton"}


@dataclass(frozen=True)
class Check:
    case: Case
    reference: Library
    candidates: list[Library]
    device: DeviceRequest
    effort: Effort


def load_check(config: Configuration, problem: str, candidates: Sequence[str], case: str, arrays: str | None) -> Check:
    config.refuse_others(but=[])
    settings, (device, *others) = config.settings, device_requests(config)
    if others or device.hardware == "all":
        raise config.error(["device"], "a check runs on one device")
    try:
        one_case = _case(config, problem, Document.parse("--case", case, Path.cwd()).data)
        libraries = [library for name in candidates for library in _candidate(config, name, one_case, arrays)]
    except ValueError as error:
        raise InputError(str(error)) from error
    effort = Effort(settings.precision, settings.budget, settings.timeout)
    return Check(one_case, library_named(config, "reference"), libraries, device, effort)


def _case(config: Configuration, problem: str, given: dict[str, Any]) -> Case:
    if names_a_file(problem):
        module = parsed(path := _existing(problem))
        if {"Model", "get_inputs"} <= _defined(module):
            return _model_case(path, module, given)
    document = Document("--case", {"benchmarks": [given | {"workload": problem, "libraries": "reference"}]}, Path.cwd())
    case, *others = Suite("check", document, library_names(config), config).benchmarks[0].cases()
    if others:
        raise ValueError(f"--case: a check takes one case, not {len(others) + 1}; a suite takes several")
    return case


def _model_case(path: Path, module: ast.Module, given: dict[str, Any]) -> FileCase:
    """A problem in KernelBench's format. Its parameters are the names that it assigns at module level."""
    names = [name for statement in module.body for name in assigned_names(statement)]
    workload = file_workload_with(workload_name(path), {MODULE_VALUES: field}, source=str(path))
    common = {
        key: readers(workload)[key](value) for key, value in given.items() if key in set(COMMON_PARAMETERS) - set(names)
    }
    values = {key: read_as(None, value) for key, value in given.items() if key not in common}
    if stray := [key for key in values if key not in names]:
        raise ValueError(f"--case: in {path.name}, {unknown('name', stray[0], [*names, *COMMON_PARAMETERS])}")
    common[MODULE_VALUES] = json.dumps(values, default=str)
    return workload(**common)


def _candidate(config: Configuration, name: str, case: Case, arrays: str | None) -> list[Library]:
    """`file.py:function`, a file, or a library of the configuration."""
    file, function = (name, "") if names_a_file(name) else name.rpartition(":")[::2]
    if not names_a_file(file):
        try:
            return libraries_named(config, name)
        except ValueError as error:
            raise ValueError(f"a candidate is file.py:function, file.py or a library; {error}") from error
    path, options = _existing(file), {}
    try:
        module = parsed(path)
    except ValueError:  # that is the candidate's failure, which its worker will report
        module = ast.Module([], [])
    if isinstance(case, FileCase) and MODULE_VALUES in case.arguments:
        is_the_problem = path.samefile(case.source)
        options = {"function": function or ("Model" if is_the_problem else "ModelNew"), "arrays": "torch"}
        options[MODULE_VALUES] = case.arguments[MODULE_VALUES]
    elif not function and _has_adapter(module):
        return [Library(name, str(path), {})]
    else:
        options = {"function": function or _only_function(module) or case.workload.removesuffix(".py")}
        if kind := arrays or ("torch" if _imported(module) & TENSOR_PACKAGES else None):
            options["arrays"] = kind
    return [Library(name, FUNCTION_ADAPTER, {"path": str(path), **options})]


def _existing(name: str) -> Path:
    if not (path := Path(name).expanduser().absolute()).is_file():
        neighbours = sorted(file.name for file in path.parent.glob("*.py"))
        raise ValueError(f"there is no {name}: {unknown('file', path.name, neighbours)}")
    return path


def _defined(module: ast.Module) -> set[str]:
    return {node.name for node in module.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}


def _only_function(module: ast.Module) -> str | None:
    names = [node.name for node in module.body if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")]
    return names[0] if len(names) == 1 else None


def _has_adapter(module: ast.Module) -> bool:
    bases = (base for node in module.body if isinstance(node, ast.ClassDef) for base in node.bases)
    return any(ast.unparse(base).endswith("Adapter") for base in bases)


def _imported(module: ast.Module) -> set[str]:
    nodes = list(ast.walk(module))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {name.partition(".")[0] for name in names}
