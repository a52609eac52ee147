"""YAML files that keep the line of each value, so that an error can point to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from gridmark.base.errors import InputError, shortened, unknown
from gridmark.config.text_files import read_file, shown

__all__ = ["LARGEST_MIB", "Document", "Route", "Section", "first_problem", "merged", "shown"]

LARGEST_MIB = 4
# The keys and list positions that lead to a value.
Route = Sequence[str | int]


@dataclass(frozen=True)
class Document:
    name: str  # as messages show it
    data: Any  # from YAML, each value is text or None
    folder: Path  # where its relative paths start
    lines: Mapping[int, Mapping[str | int, int]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(shown(path), read_file(path, LARGEST_MIB), path.absolute().parent)

    @classmethod
    def parse(cls, name: str, text: str, folder: Path) -> Self:
        from gridmark.config.yaml_text import YamlError, parse  # a job reads no YAML

        try:
            data, lines = parse(text)
        except YamlError as error:
            raise InputError(f"{name}, line {error.line}: {error}") from error
        if not isinstance(data, dict | None):
            raise InputError(f"{name}, line 1: expected `key: value` lines")
        return cls(name, data or {}, folder, lines)

    def place(self, route: Route) -> str:
        data, line = self.data, None
        for step in route:
            if step not in (lines := self.lines.get(id(data), {})):
                break
            data, line = data[step], lines[step]
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in route).lstrip(".")
        return ", ".join(filter(None, [self.name, f"line {line}" if line else "", path]))

    def error(self, route: Route, problem: str) -> InputError:
        return InputError(shortened(f"{self.place(route)}: {problem}"))


def merged(old: Any, new: Any) -> Any:
    """Merge two layers as Snakemake does: mappings are merged, and any other value replaces the old one."""
    if isinstance(old, dict) and isinstance(new, Mapping):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    return new


class Section(BaseModel):
    """A mapping that refuses keys it does not know."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)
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
        case "int_parsing" | "float_parsing" | "bool_parsing":
            kind = {"int_parsing": "a whole number", "float_parsing": "a number"}.get(found["type"], "true or false")
            return route, f"expected {kind}, not {found['input']!r}"
        case "model_type" | "dict_type":
            return route, f"expected `key: value` pairs, not {found['input']!r}"
    return route, f"{found['msg'].replace('Input should be', 'expected')}, not {found['input']!r}"
