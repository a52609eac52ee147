"""Running a user's Python file as a module. Only workers run one."""

import ast
import sys
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

# The names of such modules start with this, which lets a traceback be searched for the user's own line.
USERS_MODULE = "gridmark_user_file"
_numbers = count()


def run_file(path: Path, values: Mapping[str, Any] = {}) -> ModuleType:
    """`values` replace what the file assigns to these names at module level, so what it derives from them follows."""
    tree = ast.parse(path.read_bytes(), path)
    tree.body = [new for old in tree.body for new in (old, *_reassignments(old, values))]
    # Python's bytecode cache misses an edit that keeps a file's size within one second.
    sys.dont_write_bytecode = True
    sys.path.append(str(path.parent))
    module = ModuleType(f"{USERS_MODULE}{next(_numbers)}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(tree, path, "exec"), vars(module))
    return module


def assigned_names(statement: ast.stmt) -> list[str]:
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return []
    return [node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def _reassignments(statement: ast.stmt, values: Mapping[str, Any]) -> Iterator[ast.stmt]:
    for name in filter(values.__contains__, assigned_names(statement)):
        value = repr(values[name])
        if isinstance(values[name], list):  # JSON has no tuples
            value = f"tuple({value}) if isinstance({name}, tuple) else {value}"
        yield from ast.parse(f"{name} = {value}").body
