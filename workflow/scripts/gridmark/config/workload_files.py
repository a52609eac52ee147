"""A workload that a suite names by its file. Its parameters are read from the source, which is not run."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import field
from keyword import iskeyword
from pathlib import Path
from typing import Any

from gridmark.base.errors import InputError
from gridmark.base.spelling import column_name, plain
from gridmark.config.documents import shown
from gridmark.config.table_files import read_sheet
from gridmark.config.values import listed
from gridmark.workloads import WORKLOADS, FileCase
from gridmark.workloads.files import file_workload_with
from gridmark.workloads.functions import COMMON_PARAMETERS

BENCHMARK_KEYS = ("workload", "libraries", "shapes", "where", "ignore_columns", "only_on")


def names_a_file(workload: object) -> bool:
    return isinstance(workload, str) and workload.endswith(".py")


def workload_name(path: Path) -> str:
    """The stem, in lower case and with underscores. A built-in workload keeps its name, so there `.py` is added."""
    from gridmark.store.schema import EXTERNAL  # which loads pyarrow

    stem = re.sub(r"\W", "_", plain(path.stem))
    return f"{stem}.py" if stem in WORKLOADS or stem == EXTERNAL else stem


def workload_in(name: str, benchmark: Mapping[str, Any], folder: Path) -> type[FileCase]:
    """Raises ValueError for a file that cannot be a workload. It is sought in `folder`, then the working folder.

    Where the source does not show the parameters, they are those that the benchmark gives. So figures need no file.
    """
    places = [(start / Path(name).expanduser()).absolute() for start in (folder, Path.cwd())]
    path = next(filter(Path.is_file, places), places[0])
    declared = _declared(parsed(path)) if path.is_file() else None
    found = dict.fromkeys(_given(benchmark, folder), field) if declared is None else declared
    parameters = {key.casefold(): default for key, default in found.items() if key not in COMMON_PARAMETERS}
    if len(parameters) < len(found.keys() - COMMON_PARAMETERS):
        raise ValueError(f"in {shown(path)}, two parameters of `inputs` differ only in letter case; rename one")
    for key in parameters:
        if key in dir(FileCase) or key in (*BENCHMARK_KEYS, "stem") or iskeyword(key) or not key.isidentifier():
            raise ValueError(f"in {shown(path)}, a parameter cannot be named {key!r}; rename it")
    return file_workload_with(workload_name(path), parameters, source=str(path))


def parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes(), path.name)
    except SyntaxError as error:
        raise ValueError(f"{shown(path)}, line {error.lineno}: {error.msg}") from error
    except (MemoryError, RecursionError) as error:
        raise ValueError(f"{shown(path)} is nested too deeply for Python") from error


def _declared(module: ast.Module) -> dict[str, Any] | None:
    """The arguments of `inputs` after `rng`, with their defaults. None unless it is a plain `def`."""
    definitions = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "inputs"]
    if not definitions:
        return None
    arguments = definitions[-1].args
    if not (positional := [*arguments.posonlyargs, *arguments.args]):
        raise ValueError("the first argument of `inputs` must be the random generator, as in `inputs(rng, rows)`")
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults, *arguments.kw_defaults]
    pairs = list(zip([*positional, *arguments.kwonlyargs], defaults, strict=True))[1:]
    return {argument.arg: field if default is None else _literal(default) for argument, default in pairs}


def _literal(node: ast.expr) -> Any:
    """A default that is not a plain number, truth value or text becomes None, which leaves it to the function."""
    with suppress(ValueError):
        if isinstance(value := ast.literal_eval(node), int | float | str):
            return value
    return None


def _given(benchmark: Mapping[str, Any], folder: Path) -> Iterator[str]:
    yield from (plain(key) for key in benchmark if key not in BENCHMARK_KEYS)
    shapes = benchmark.get("shapes")
    if isinstance(shapes, str):
        ignored = [column_name(str(name)) for name in listed(benchmark.get("ignore_columns", []))]
        with suppress(InputError):  # reading its rows will report that
            sheet = read_sheet(folder / Path(shapes).expanduser(), None)
            yield from (name for name in (sheet.columns if sheet else []) if name and name not in ignored)
    for shape in shapes if isinstance(shapes, list) else [shapes]:
        yield from map(plain, shape) if isinstance(shape, dict) else ()
