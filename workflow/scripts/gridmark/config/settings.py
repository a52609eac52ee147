"""The configuration: its keys, and the files and command-line values that it is merged from."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from gridmark.base.errors import InputError, unknown
from gridmark.config.arguments import original_of
from gridmark.config.documents import Document, Route, Section, first_problem, merged
from gridmark.config.values import Quoted, listed, read_number
from gridmark.home import HOME
from gridmark.libraries import adapter_facts, built_in_libraries


def _split(names: object) -> object:
    """A selector takes a name, `a,b` or a list."""
    parts = (part.strip() for item in listed(names) for part in str(item).split(","))
    if not (found := list(dict.fromkeys(filter(None, parts)))) or names is None:
        raise ValueError("expected at least one name")
    return found


def _fraction(value: object) -> object:
    return read_number(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


def _texts(value: object) -> object:
    """Raise one plain message, where pydantic would give one for each member of the union."""
    if value is not None and not all(type(item) in (str, Quoted, int, float) for item in listed(value)):
        raise ValueError(f"expected text, or a list of texts to sweep, not {value!r}")
    return value


Names = Annotated[list[str], BeforeValidator(_split)]
Sweepable = Annotated[str | list[str] | None, BeforeValidator(_texts)]


class DeviceSection(Section):
    aliases: ClassVar[dict[str, str]] = {"device": "hardware", "cores": "threads", "queue": "partition", "gres": "gpus"}

    hardware: str = "cpu"
    threads: int | None = Field(None, gt=0)
    partition: str | None = Field(None, pattern=r"^[\w.,-]+$")
    gpus: int | None = Field(None, gt=0)
    gpu_model: str | None = Field(None, pattern=r"^[\w.]+$")
    constraint: str | None = Field(None, pattern=r"^[\w.,&|*()\[\]-]+$")


class LibrarySection(Section):
    """All other keys are options, for the adapter or the function. A list makes one library for each value."""

    model_config = ConfigDict(extra="allow")

    adapter: str | None = None
    function: str | None = None
    path: Sweepable = None
    environment: Sweepable = None
    variables: dict[str, Sweepable] = {}  # noqa: RUF012

    @field_validator("variables")
    @classmethod
    def _can_be_set(cls, variables: dict[str, Sweepable]) -> dict[str, Sweepable]:
        for name, value in variables.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise ValueError(f"{name!r} is not the name of an environment variable")
            if value is None or any("\0" in text for text in listed(value)):
                raise ValueError(f"{name} needs a text as its value; for an empty one, write ''")
        return variables

    @model_validator(mode="after")
    def _has_adapter_or_function(self) -> Self:
        if self.adapter is None and self.function is None:
            raise ValueError("'adapter' is missing; give one, or a `function` such as mine.py:kernel")
        if self.adapter is not None and self.function is not None:
            raise ValueError("it has both an `adapter` and a `function`; keep one")
        if self.function is not None and self.path is not None:
            raise ValueError("`function` already names the file, so there can be no `path`")
        return self


def options_of(section: LibrarySection) -> dict[str, object]:
    """The keys of a library's definition that go to its adapter."""
    return section.model_dump(mode="json", exclude={"adapter", "environment", "variables"}, exclude_none=True)


class Settings(Section):
    """All other keys are settings of the suites."""

    model_config = ConfigDict(extra="allow")

    suite: Names = ["quick"]  # noqa: RUF012
    device: Names = ["cpu"]  # noqa: RUF012
    library: Names | None = None
    workload: Names | None = None
    remeasure: Literal["failed", "all"] | None = None
    timeout: float = Field(120, gt=0)
    precision: Annotated[float, BeforeValidator(_fraction)] = Field(0.05, gt=0, lt=1)
    budget: float = Field(0.4, gt=0)
    devices: dict[str, DeviceSection] = {}  # noqa: RUF012
    libraries: dict[str, LibrarySection] = {}  # noqa: RUF012

    @field_validator("remeasure", mode="before")
    @classmethod
    def _known_remeasure(cls, value: object) -> object:
        if value not in (None, "failed", "all"):
            raise ValueError(unknown("value", value, ["failed", "all"]))
        return value

    @field_validator("devices", "libraries", mode="before")
    @classmethod
    def _defines_names(cls, value: object) -> object:
        if isinstance(value, str | list):
            raise ValueError("plural keys define names; to select some, use `device` or `library`")
        return value or {}

    @field_validator("libraries", mode="before")
    @classmethod
    def _completes_built_ins(cls, value: object) -> object:
        """A built-in library can be given options without naming its adapter."""
        if not isinstance(value, dict):
            return value
        return {name: _with_preset(name, definition) for name, definition in value.items()}


def _with_preset(name: str, definition: object) -> object:
    """Add a built-in library's adapter and options, except an option for which the user gives an alternative."""
    preset = built_in_libraries().get(name)
    if preset is None or not isinstance(definition, dict) or definition.keys() & {"adapter", "function"}:
        return definition
    alternatives = adapter_facts()[str(preset["adapter"])].exactly_one_of
    if any(option in definition for option in alternatives):
        preset = {option: value for option, value in preset.items() if option not in alternatives}
    return preset | definition


class Configuration:
    """Later layers win: gridmark's programs and config.yaml, the working folder's, each --configfile, then --config."""

    def __init__(self, files: Sequence[Path] = (), values: Mapping[str, Any] = {}, standard: bool = True) -> None:
        folders = [HOME, Path.cwd()] if standard else []
        usual = dict.fromkeys((folder / "config/config.yaml").resolve() for folder in folders)
        self.layers = [
            Document.read(HOME / "config/programs.yaml"),
            *(replace(Document.read(path), folder=path.parents[1]) for path in usual if path.exists()),
            *(Document.read(original_of(path)) for path in files),
            Document("--config", dict(values), Path.cwd()),
        ]
        try:
            self.settings = Settings.model_validate(reduce(merged, (layer.data for layer in self.layers), {}))
        except ValidationError as error:
            raise self.error(*first_problem(error)) from error

    @property
    def others(self) -> dict[str, Any]:
        return self.settings.model_extra or {}

    def refuse_others(self, but: Collection[str]) -> None:
        for key in self.others:
            if key not in but:
                raise self.error([key], unknown("key", key, [*Settings.model_fields, *but]))

    def place(self, route: Route) -> str:
        return self._source(route).place(route)

    def error(self, route: Route, problem: str) -> InputError:
        return self._source(route).error(route, problem)

    def path(self, route: Route, value: str) -> Path:
        """A path starts from the working folder or, if nothing is there, from the file that gives it."""
        places = [folder / Path(value).expanduser() for folder in [Path.cwd(), self._source(route).folder]]
        return next(filter(Path.exists, places), places[0])

    def _source(self, route: Route) -> Document:
        """The last layer that sets this value. If none does, the layer that has the longest part of the route."""

        def depth(layer: Document) -> int:
            data = layer.data
            for reached, step in enumerate(route):
                if not isinstance(data, dict) or step not in data:
                    return reached
                data = data[step]
            return len(route)

        return max(reversed(self.layers), key=depth)
