"""How a suite wants libraries and models to be shown. None of it is in a key, so changing it measures nothing."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from gridmark.base.errors import unknown
from gridmark.base.spelling import plain
from gridmark.base.variants import Variant, libraries_meant, selects, variant_of
from gridmark.config.documents import Document, Route, Section
from gridmark.config.model_names import ModelName, model_names
from gridmark.config.palette import NAMED_COLOURS, NAMED_MARKERS
from gridmark.config.values import listed, read_text
from gridmark.workloads import Case

LONGEST_NAME = 60


def _read_name(value: object) -> str:
    if len(name := read_text(value)) > LONGEST_NAME:
        raise ValueError(f"a name of {len(name)} letters would not fit a figure; the limit is {LONGEST_NAME}")
    return name


def _read_colour(value: object) -> str:
    if not value:
        raise ValueError('the colour is missing; # starts a comment, so write a code in quotes, as in "#0072B2"')
    if re.fullmatch(r"#([0-9a-f]{3}){1,2}", plain(value)):
        return plain(value)
    if plain(value) not in NAMED_COLOURS:
        raise ValueError(f'{unknown("colour", value, NAMED_COLOURS)}; or give a code such as "#0072B2"')
    return NAMED_COLOURS[plain(value)]


def _read_marker(value: object) -> str:
    if plain(value) not in NAMED_MARKERS:
        raise ValueError(unknown("marker", value, NAMED_MARKERS, {"triangle": "triangle-up", "x": "saltire"}))
    return plain(value)


class StyleSection(Section):
    aliases: ClassVar[dict[str, str]] = {"label": "name", "color": "colour", "shape": "marker", "bold": "highlight"}

    name: Annotated[str | None, BeforeValidator(_read_name)] = None
    colour: Annotated[str | None, BeforeValidator(_read_colour)] = None
    marker: Annotated[str | None, BeforeValidator(_read_marker)] = None
    highlight: bool | None = None


def _read_style(data: object) -> object:
    return {"name": data} if isinstance(data, str) else data


class DisplaySection(Section):
    aliases: ClassVar[dict[str, str]] = {"names": "libraries", "colours": "libraries"}

    libraries: dict[str, Annotated[StyleSection, BeforeValidator(_read_style, StyleSection | str)]] = {}  # noqa: RUF012
    order: Annotated[list[str], BeforeValidator(listed, list[str] | str)] = []  # noqa: RUF012
    models: dict[str, Annotated[str, BeforeValidator(_read_name)]] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Style:
    """None leaves the choice to gridmark."""

    name: str | None = None
    colour: str | None = None
    marker: str | None = None
    highlight: bool | None = None


@dataclass(frozen=True)
class Display:
    """Its keys are selectors: a swept library's name stands for all of its variants."""

    libraries: Mapping[str, Style] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    models: tuple[ModelName, ...] = ()

    def style_of(self, library: str) -> Style:
        """The more exact selector wins. A variant's name keeps the swept values that its selector leaves open."""
        chosen: dict[str, Any] = {}
        for selector in sorted(filter(lambda selector: selects(selector, library), self.libraries), key=len):
            chosen |= {key: value for key, value in vars(self.libraries[selector]).items() if value is not None}
            if name := self.libraries[selector].name:
                setting, fixed = variant_of(library).setting, variant_of(selector).setting
                chosen["name"] = Variant(name, {key: setting[key] for key in setting if key not in fixed}).name
        return Style(**chosen)

    def rank_of(self, library: str) -> int:
        """Its position in `order`, or the position after the last."""
        return next((rank for rank, name in enumerate(self.order) if selects(name, library)), len(self.order))

    def label_of(self, case: Case) -> str:
        return next((model.label_of(case) for model in self.models if model.is_of(case)), case.label)


def display_of(
    section: DisplaySection,
    document: Document,
    libraries: Collection[str],
    shapes: Iterable[Mapping[str, Sequence[Any]]],
) -> Display:
    """With no `libraries` any name is valid, as in a suite of the whole store, which may hold anyone's."""
    routes: list[tuple[Route, str]] = [(["display", "libraries", name], name) for name in section.libraries]
    routes += [(["display", "order", index], name) for index, name in enumerate(section.order)]
    for route, name in routes if libraries else []:
        try:
            libraries_meant(name, libraries)
        except ValueError as error:
            raise document.error(route, str(error)) from error
    styles = {name: Style(**style.model_dump()) for name, style in section.libraries.items()}
    models = (model for shape in shapes for model in shape.get("model", []) if isinstance(model, str))
    display = Display(styles, tuple(section.order), model_names(section.models, document, models))
    shown: dict[str, str] = {}
    for library in libraries or styles:
        name = display.style_of(library).name or library
        if shown.setdefault(name, library) != library:
            problem = f"{shown[name]!r} and {library!r} would both be shown as {name!r}"
            raise document.error(["display", "libraries"], problem)
    return display
