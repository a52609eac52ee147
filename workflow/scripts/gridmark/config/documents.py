"""YAML files that keep the line of each value, so that an error can point to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from gridmark.base.errors import InputError, unknown

# The keys and list positions that lead to a value.
Route = Sequence[str | int]


@dataclass(frozen=True)
class Document:
    name: str  # as messages show it
    data: Any
    folder: Path  # where its relative paths start
    root: yaml.Node | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.parse(shown(path), path.read_bytes(), path.absolute().parent)
        except OSError as error:
            raise InputError(f"{shown(path)}: {error.strerror}") from error

    @classmethod
    def parse(cls, name: str, content: bytes, folder: Path) -> Self:
        try:
            loader = yaml.CSafeLoader(content)
            if (root := loader.get_single_node()) is None:
                return cls(name, {}, folder)
            _refuse_repeated_keys(name, root)
            data = loader.construct_document(root)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{name}, line {line}: this is not valid YAML: {error.problem}") from error
        except (yaml.YAMLError, ValueError) as error:
            raise InputError(f"{name}: this is not valid YAML: {str(error).splitlines()[0]}") from error
        if not isinstance(data, dict):
            raise InputError(f"{name}, line 1: expected `key: value` lines")
        return cls(name, data, folder, root)

    def place(self, route: Route) -> str:
        node, line = self.root, None
        for step in route:
            if isinstance(node, yaml.MappingNode):
                start, node = next((pair for pair in node.value if pair[0].value == str(step)), (None, None))
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                start = node = node.value[step]
            else:
                break
            line = start.start_mark.line + 1 if start else line
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in route).lstrip(".")
        return ", ".join(filter(None, [self.name, line and f"line {line}", path]))

    def error(self, route: Route, problem: str) -> InputError:
        return InputError(f"{self.place(route)}: {problem}")


class Section(BaseModel):
    """A mapping that refuses keys it does not know."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
    aliases: ClassVar[dict[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config.get("extra") != "allow":
            for key in data:
                if key not in cls.model_fields:
                    context = {"key": key, "problem": unknown("key", key, cls.model_fields, cls.aliases)}
                    raise PydanticCustomError("unknown_key", "{problem}", context)
        return data


def first_problem(error: ValidationError) -> tuple[Route, str]:
    """The route to pydantic's first error, and a plain message for it."""
    found = error.errors()[0]
    route, context = list(found["loc"]), found.get("ctx", {})
    match found["type"]:
        case "unknown_key":
            return [*route, str(context["key"])], context["problem"]
        case "value_error":
            return route, str(context["error"])
        case "missing":
            return route[:-1], f"{route[-1]!r} is missing"
        case "model_type" | "dict_type":
            return route, f"expected `key: value` pairs, not {found['input']!r}"
    return route, f"{found['msg'].replace('Input should be', 'expected')}, not {found['input']!r}"


def shown(path: Path) -> str:
    """A path for a message: relative if it is inside the working folder, otherwise absolute."""
    whole = path.resolve()
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)


def _refuse_repeated_keys(name: str, root: yaml.Node) -> None:
    """Raise if a mapping has a key twice. PyYAML would silently keep only the last value."""
    waiting, visited = [root], set()
    while waiting:
        if id(node := waiting.pop()) in visited:
            continue
        visited.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, value in node.value:
                if str(key.value) in keys:
                    raise InputError(f"{name}, line {key.start_mark.line + 1}: {key.value!r} is given twice")
                keys.add(str(key.value))
                waiting.append(value)
