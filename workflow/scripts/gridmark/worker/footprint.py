"""The files that a library is made of, found by watching it load."""

import ast
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gridmark.home import PACKAGE
from gridmark.machine import linux

NUMPY_AND_ITS_BLAS = re.compile(r"/numpy[/.]|/lib[^/]*(blas|mkl|blis)[^/]*$")
CODE_FILE = re.compile(r"[\w ./+-]{1,200}\.(cl|cu|c|cpp|h|ptx|spv|so(\.\d+)*)")


class Footprint:
    """Notes what is loaded from now on: shared objects, Python modules, and files read beside the user's file."""

    def __init__(self, users_file: str | None) -> None:
        self.users_file = Path(users_file) if users_file else None
        self.folder = self.users_file.parent if self.users_file else PACKAGE / "libraries"
        self.before = _loaded()
        self.libraries: set[str] = set()
        self.read: set[str] = set()
        self.written: set[str] = set()
        sys.addaudithook(self._note)

    def files(self, with_numpy: bool) -> list[str]:
        found = (_loaded() - self.before) | self.libraries | (self.read - self.written)
        found |= set(filter(_is_imposed, self.before))
        if with_numpy:
            found |= set(filter(NUMPY_AND_ITS_BLAS.search, self.before))
        if self.users_file:
            found |= set(map(str, _named_in(self.users_file)))
        return sorted(path for path in found if Path(path).is_file())

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "ctypes.dlopen") or not isinstance(arguments[0], str | Path):
            return
        path = Path(arguments[0]).absolute()
        if event == "ctypes.dlopen":
            # The name that a library was opened by matters as well as its target: a link may be pointed elsewhere.
            self.libraries.add(str(path))
        elif self._is_data(path):
            (self.written if arguments[2] & (os.O_WRONLY | os.O_RDWR) else self.read).add(str(path))

    def _is_data(self, path: Path) -> bool:
        if not path.is_relative_to(self.folder) or path.suffix in (".py", ".pyc"):
            return False
        return not any(part.startswith(".") for part in path.relative_to(self.folder).parts)


def _is_imposed(path: str) -> bool:
    """Whether the user's variables made the loader bring in this shared object, as the worker started."""
    preloaded = re.findall(r"[^:\s]+", os.environ.get("LD_PRELOAD", ""))
    folders = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    by_path = {Path(name).resolve() for name in [*preloaded, *folders]}
    return not by_path.isdisjoint([Path(path), Path(path).parent]) or Path(path).name.startswith(tuple(preloaded))


def _named_in(adapter: Path) -> Iterator[Path]:
    """The packages and kernel files that an adapter names, which it may load only once it is given a case."""
    try:
        nodes = list(ast.walk(ast.parse(adapter.read_bytes())))
    except (SyntaxError, ValueError):  # loading has reported it
        return
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    for name in {module.partition(".")[0] for module in modules} - {*sys.modules, *sys.stdlib_module_names}:
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            # A package's version and its compiled core lie at its top.
            yield from Path(spec.origin).parent.glob("*.*") if spec.submodule_search_locations else [Path(spec.origin)]
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and CODE_FILE.fullmatch(node.value):
            yield from [adapter.parent / node.value, Path(node.value).absolute()]


def _loaded() -> set[str]:
    """The shared objects and Python modules in this process, without Python's standard library."""
    standard: set[str] = set()
    others = linux.loaded_shared_objects()
    for name, module in list(sys.modules.items()):
        if isinstance(path := getattr(module, "__dict__", {}).get("__file__"), str):
            (standard if name.partition(".")[0] in sys.stdlib_module_names else others).add(path)
    return others - standard
