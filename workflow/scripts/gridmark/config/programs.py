"""What is particular to programs: the options of the adapter `command`, and the parameters of its workload."""

import json
import re
from string import Formatter
from typing import ClassVar, Literal

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from gridmark.config.documents import Section, first_problem
from gridmark.config.settings import Configuration, LibrarySection, options_of
from gridmark.config.values import Reader, read_text


class ProgramSection(Section):
    aliases: ClassVar[dict[str, str]] = {"command": "arguments", "args": "arguments", "regex": "pattern"}
    aliases |= {"direction": "better", "env": "variables"}

    arguments: list[str] = Field(min_length=1)
    pattern: str
    failure: str | None = None
    unit: str
    better: Literal["lower", "higher"] = "lower"
    runs_on: Literal["cpu", "gpu", "any"] = "cpu"
    path: str | None = None
    version: list[str] = []  # noqa: RUF012
    variables: dict[str, str] = {}  # noqa: RUF012
    placeholders: dict[str, str] = {}  # noqa: RUF012

    @field_validator("arguments", "version", mode="before")
    @classmethod
    def _is_no_command_line(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError("expected a list with one item for each argument, since no shell will split it")
        return value

    @field_validator("arguments")
    @classmethod
    def _has_plain_placeholders(cls, arguments: list[str]) -> list[str]:
        for text in arguments:
            for _, name, form, conversion in Formatter().parse(text):
                if name is not None and (not name.isidentifier() or form or conversion):
                    raise ValueError(f"in {text!r}, a placeholder is a name in braces; write {{{{ for a brace itself")
        return arguments

    @field_validator("pattern", "failure")
    @classmethod
    def _is_a_pattern(cls, pattern: str, field: ValidationInfo) -> str:
        try:
            groups = re.compile(pattern).groups
        except re.error as error:
            raise ValueError(f"this is no regular expression: {error}") from error
        if groups != 1 and field.field_name == "pattern":
            raise ValueError("expected one group in parentheses, around the number")
        return pattern


def program_options(config: Configuration, name: str, definition: LibrarySection) -> dict[str, object]:
    """The checked options of one variant of the library `name`, with their defaults."""
    try:
        section = ProgramSection.model_validate(options_of(definition) | {"variables": definition.variables})
    except ValidationError as error:
        within, problem = first_problem(error)
        raise config.error(["libraries", name, *within], problem) from error
    return section.model_dump(exclude_none=True)


def _read_placeholders(value: object) -> str:
    """From a mapping, or from JSON in a table's cell. The result is JSON, since a case must be hashable."""
    given = json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    if not isinstance(given, dict):
        raise ValueError(f"expected names and values, as in {{model: alexnet}}, not {value!r}")
    return json.dumps({str(name): read_text(text) for name, text in given.items()}, sort_keys=True)


TEXT_READERS: dict[str, Reader] = {"test": read_text}
MAPPING_READERS: dict[str, Reader] = {"placeholders": _read_placeholders}
