"""The names of a swept library's variants, such as mine[tile=16][unroll=2], and the names that select them."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from gridmark.base.errors import unknown
from gridmark.base.spelling import plain, respelled

SETTING = re.compile(r"\[([^\[\]=]+)=([^\[\]]*)\]")
VARIANT = re.compile(rf"(.+?)((?:{SETTING.pattern})+)")
# A hyphen after a letter or digit is no minus sign.
NUMBER = r"(?:(?<!\w)-)?\d+(?:\.\d+)?(?:e[+-]\d+)?"


class Variant(NamedTuple):
    family: str  # the library's name as it was defined
    setting: Mapping[str, str]  # the value of each swept option; empty if the library is not swept

    @property
    def name(self) -> str:
        return self.family + "".join(f"[{option}={value}]" for option, value in self.setting.items())


@cache
def variant_of(name: str) -> Variant:
    found = VARIANT.fullmatch(name)
    return Variant(found[1], dict(SETTING.findall(found[2]))) if found else Variant(name, {})


def selects(selector: str, library: str) -> bool:
    """Whether `selector` is this library's name, or its name with some or all of the swept options left out."""
    asked, variant = variant_of(plain(selector)), variant_of(plain(library))
    return asked.family == variant.family and asked.setting.items() <= variant.setting.items()


def libraries_meant(selector: str, libraries: Collection[str]) -> list[str]:
    """The libraries that a name stands for. Raises ValueError if there is none."""
    if (name := respelled(selector, libraries)) in libraries:
        return [name]
    families = list(dict.fromkeys(variant_of(library).family for library in libraries))
    family = respelled(variant_of(selector).family, families)
    variants = [library for library in libraries if variant_of(library).family == family]
    if meant := [library for library in variants if selects(selector, library)]:
        return meant
    raise ValueError(unknown("library", selector, variants or families))


def library_meant(selector: str, libraries: Collection[str]) -> str:
    """The one library that a name stands for. Raises ValueError if there is none, or several."""
    first, *others = libraries_meant(selector, libraries)
    if others:
        raise ValueError(f"{selector!r} is swept into {len(others) + 1} libraries; name one of them, such as {first!r}")
    return first


def number_in(value: str) -> float | None:
    """The number that a swept value spells, if it is one."""
    return float(value) if re.fullmatch(NUMBER, value) else None


def in_natural_order(names: Iterable[str]) -> list[str]:
    """The distinct names or values, sorted with the numbers in them by size: tile=8 comes before tile=16."""
    return sorted(set(names), key=lambda name: (natural_key(name), name))


def natural_key(name: str) -> list[str | float]:
    return [float(part) if index % 2 else part for index, part in enumerate(re.split(f"({NUMBER})", name))]
