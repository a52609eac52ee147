"""Running a user's Python file as a module. Only workers do this."""

import sys
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

# The names of such modules start with this, which lets a traceback be searched for the user's own line.
USERS_MODULE = "gridmark_user_file"
_numbers = count()


def run_file(path: Path, source: Any = None) -> ModuleType:
    """`source` is text or a syntax tree to run in place of the file's own."""
    # Python's bytecode cache misses an edit that keeps a file's size within one second.
    sys.dont_write_bytecode = True
    sys.path.append(str(path.parent))
    module = ModuleType(f"{USERS_MODULE}{next(_numbers)}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(source or path.read_bytes(), path, "exec"), vars(module))
    return module
