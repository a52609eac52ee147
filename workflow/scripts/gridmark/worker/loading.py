"""Loading an adapter, and confirming that its library runs where and how it was asked to."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from gridmark.adapter import Adapter, Description, Target
from gridmark.base.errors import Failure, Unsupported
from gridmark.libraries import ADAPTERS

USERS_MODULE = "gridmark_user_adapter"


def load_adapter(name: str, options: dict[str, Any], target: Target) -> Adapter:
    if name in ADAPTERS:
        module = importlib.import_module(f"gridmark.libraries.{name.replace('-', '_')}")
    else:
        module = _run_file(Path(name))
    defined = [
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Adapter) and each.__module__ == module.__name__
    ]
    leaves = [each for each in defined if not each.__subclasses__()]
    if len(leaves) != 1:
        problem = f"defines {len(leaves)} subclasses of gridmark.adapter.Adapter; it needs one"
        raise Failure("crashed", f"{Path(name).name} {problem}")
    return leaves[0](target, **options)


def read_back(adapter: Adapter, target: Target) -> Description:
    found = adapter.describe()
    if found.kind != target.kind:
        raise Unsupported(f"would run on the {found.kind.upper()}, not on the {target.kind.upper()}")
    if found.threads not in (None, target.threads):
        raise Unsupported(
            f"runs {found.threads} threads where {target.threads} were asked for; "
            f"measure it on a device with `threads: {found.threads}`"
        )
    return found


def _run_file(path: Path) -> ModuleType:
    # Python's bytecode cache misses an edit that keeps a file's size within one second.
    sys.dont_write_bytecode = True
    sys.path.append(str(path.parent))
    module = sys.modules[USERS_MODULE] = ModuleType(USERS_MODULE)
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
