"""The options in a library's definition: which ones its adapter takes, and what their text stands for."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gridmark.base.errors import unknown
from gridmark.base.spelling import plain
from gridmark.config.settings import Configuration, LibrarySection
from gridmark.config.values import read_as, read_truth, type_of_default
from gridmark.config.workload_files import parsed
from gridmark.libraries import Facts, adapter_facts

OPTION_ALIASES = {"python": "environment", "interpreter": "environment", "env": "environment"}
TYPES = {kind.__name__: kind for kind in (bool, int, float, str)}


@dataclass(frozen=True)
class Declared:
    """The options that a user's constructor or function takes, as far as its source shows."""

    types: Mapping[str, type | None] = field(default_factory=dict)  # by an annotation, or else by the default
    takes_any: bool = True


def with_typed_options(config: Configuration, name: str) -> LibrarySection:
    """A library's definition, with each option read as the type that its adapter declares."""
    route, section = ["libraries", name], config.settings.libraries[name]
    facts = adapter_facts().get(section.adapter or "")
    if facts and facts.is_program:  # ProgramSection has their types
        return section
    declared, typed = Declared() if facts else _declared(config, name), {}
    for option, value in (section.model_extra or {}).items():
        try:
            if not declared.takes_any and option not in declared.types:
                valid = [*declared.types, "environment", "variables"]
                source = section.function or section.adapter
                raise ValueError(f"in {source}: {unknown('option', option, valid, OPTION_ALIASES)}")
            typed[option] = _built_in(facts, option, value) if facts else read_as(declared.types.get(option), value)
        except ValueError as error:
            raise config.error([*route, option], str(error)) from error
    return section.model_copy(update=typed)


def _built_in(facts: Facts, option: str, value: Any) -> Any:
    """An option that is unknown, or is none of its choices, is left for the caller to refuse."""
    if option not in facts.options or option in facts.option_readers:
        return value
    if not (choices := facts.options[option]):
        return read_as(None, value)
    if isinstance(value, list):
        return [_built_in(facts, option, item) for item in value]
    if isinstance(choices[0], bool):
        return read_truth(value)
    return next((choice for choice in choices if plain(choice) == plain(value)), value)


def _declared(config: Configuration, name: str) -> Declared:
    route, section = ["libraries", name], config.settings.libraries[name]
    # A file that is missing or broken is reported later, with more to say about it.
    with suppress(OSError, ValueError):
        if section.function:
            file, _, function = section.function.rpartition(":")
            return _of_function(config.path([*route, "function"], file), function)
        return _of_adapter(config.path([*route, "adapter"], str(section.adapter)))
    return Declared()


def _of_function(path: Path, name: str) -> Declared:
    """Unless the name is only ever a plain `def`, something may have wrapped it."""
    module = parsed(path)
    found = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == name]
    if not found:
        return Declared()
    stored = (node.id for node in ast.walk(module) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    declared = _parameters(found[-1], skipped=0)
    return Declared({**declared.types, "arrays": str}, declared.takes_any or name in stored)


def _of_adapter(path: Path) -> Declared:
    """Only a file with one derived class, which has a constructor of its own, shows what that takes."""
    classes = [node for node in parsed(path).body if isinstance(node, ast.ClassDef) and node.bases]
    for node in classes[0].body if len(classes) == 1 and not classes[0].decorator_list else []:
        if isinstance(node, ast.FunctionDef) and node.name == "__init__":
            return _parameters(node, skipped=2)  # self and target
    return Declared()


def _parameters(function: ast.FunctionDef, skipped: int) -> Declared:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults, *arguments.kw_defaults]
    pairs = list(zip([*positional, *arguments.kwonlyargs], defaults, strict=True))[skipped:]
    types = {argument.arg: _type_of(argument.annotation, default) for argument, default in pairs}
    return Declared(types, takes_any=bool(arguments.kwarg or function.decorator_list))


def _type_of(annotation: ast.expr | None, default: ast.expr | None) -> type | None:
    if annotation:
        return TYPES.get(ast.unparse(annotation).removesuffix(" | None"))
    return type_of_default(default.value) if isinstance(default, ast.Constant) else None
