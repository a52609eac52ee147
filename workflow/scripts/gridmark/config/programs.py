"""The options of a library whose adapter is `command`."""

import re
from string import Formatter
from typing import ClassVar, Literal

from pydantic import Field, ValidationInfo, field_validator

from gridmark.config.documents import Section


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
