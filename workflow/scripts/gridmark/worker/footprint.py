"""The files that a library is made of, found by watching it load."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from gridmark import libraries

NUMPY_AND_ITS_BLAS = re.compile(r"/numpy[/.]|/lib[^/]*(blas|mkl|blis)[^/]*$")


class Footprint:
    """Notes what is loaded from now on: shared objects, Python modules, and files read beside the adapter."""

    def __init__(self, adapter: str | None) -> None:
        built_in = adapter is None or adapter in libraries.ADAPTERS
        self.folder = Path(libraries.__file__ if built_in else str(adapter)).parent
        self.before = _loaded()
        self.opened: set[str] = set()
        sys.addaudithook(self._note)

    def files(self, with_numpy: bool) -> list[str]:
        numpy = set(filter(NUMPY_AND_ITS_BLAS.search, self.before)) if with_numpy else set()
        return sorted(path for path in (_loaded() - self.before) | numpy | self.opened if Path(path).is_file())

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "ctypes.dlopen") or not isinstance(arguments[0], str | Path):
            return
        path = Path(arguments[0]).absolute()
        # The name that a library was opened by matters as well as its target: a link may be pointed elsewhere.
        if event == "ctypes.dlopen" or (self._is_data(path) and not arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            self.opened.add(str(path))

    def _is_data(self, path: Path) -> bool:
        if not path.is_relative_to(self.folder) or path.suffix in (".py", ".pyc"):
            return False
        return not any(part.startswith(".") for part in path.relative_to(self.folder).parts)


def _loaded() -> set[str]:
    mappings = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().splitlines())
    shared_objects = {each[5] for each in mappings if len(each) == 6 and "x" in each[1]}
    modules: dict[bool, set[str]] = {True: set(), False: set()}
    for name, module in list(sys.modules.items()):
        if isinstance(path := getattr(module, "__dict__", {}).get("__file__"), str):
            modules[name.partition(".")[0] in sys.stdlib_module_names].add(path)
    return (shared_objects | modules[False]) - modules[True]
