"""Loading an adapter, and confirming that its library runs where and how it was asked to."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from gridmark.adapter import Adapter, Description, Target
from gridmark.base.errors import Failure, Unavailable, Unsupported
from gridmark.base.user_files import USERS_MODULE, run_file
from gridmark.libraries import adapter_facts
from gridmark.workloads import Case, FileCase


def load_adapter(name: str, options: dict[str, Any], target: Target) -> Adapter:
    """`name` is a built-in adapter's name, or the path of a Python file."""
    module = run_file(Path(name)) if name.endswith(".py") else import_built_in(name)
    defined = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Adapter) and value.__module__ == module.__name__
    ]
    # A file may also define base classes for its adapter.
    leaves = [subclass for subclass in defined if not subclass.__subclasses__()]
    if len(leaves) != 1:
        problem = f"defines {len(leaves)} subclasses of gridmark.adapter.Adapter; it needs one"
        raise Failure("crashed", f"{Path(name).name} {problem}")
    return leaves[0](target, **options)


def method_for(adapter: Adapter, case: Case) -> Any:
    """The method named after the workload, or else the one for its family."""
    name, may_have_it = case.workload, True
    if isinstance(case, FileCase):
        # A built-in adapter knows no user's file, so there a method of the same name means something else.
        name = case.stem
        may_have_it = type(adapter).__module__.startswith(USERS_MODULE) and not hasattr(Adapter, name)
    if not (method := (may_have_it and getattr(adapter, name, None)) or getattr(adapter, case.family, None)):
        raise Unsupported(f"the adapter has no {case.workload} method")
    return method


def read_back(adapter: Adapter, target: Target) -> Description:
    """Ask the library what it is, and raise if it would not use the target's device and number of threads."""
    found = adapter.describe()
    if found.kind != target.kind:
        raise Unsupported(f"would run on the {found.kind.upper()}, not on the {target.kind.upper()}")
    if found.threads not in (None, target.threads):
        raise Unsupported(
            f"runs {found.threads} threads where {target.threads} were asked for; "
            f"measure it on a device with `threads: {found.threads}`"
        )
    return found


def import_built_in(name: str) -> ModuleType:
    try:
        return importlib.import_module(f"gridmark.libraries.{name.replace('-', '_')}")
    except ImportError as error:
        newest_python = adapter_facts()[name].newest_python
        if newest_python is None or sys.version_info[:2] <= newest_python:
            raise
        running, newest = (f"{major}.{minor}" for major, minor in (sys.version_info[:2], newest_python))
        raise Unavailable(
            f"{name} has no build for Python {running}; "
            f"use Python {newest}, or give the library an `environment` that has it"
        ) from error
