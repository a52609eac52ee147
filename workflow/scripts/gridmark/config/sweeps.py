"""Expands a library's definition into one variant for each combination of its list-valued options."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from itertools import product
from math import prod
from pathlib import PurePath
from typing import Any

from pydantic import ValidationError

from gridmark.base.digests import digest
from gridmark.base.variants import Variant
from gridmark.config.documents import first_problem
from gridmark.config.options import with_typed_options
from gridmark.config.settings import Configuration, LibrarySection
from gridmark.libraries import USER_ADAPTER, Facts, adapter_facts

# Each variant is probed in a process of its own, and takes one in every round.
MOST_VARIANTS = 1000
LONGEST_LABEL = 40
# The keys that lead to an option: its name or, in `variables` or `placeholders`, that name and then the entry's.
type Keys = tuple[str, ...]


def variants(config: Configuration, name: str) -> dict[str, LibrarySection]:
    """The definition of each variant, by its name. A library with nothing to sweep is its own only variant."""
    route, section = ["libraries", name], with_typed_options(config, name)
    facts, definition = adapter_facts().get(section.adapter or "", USER_ADAPTER), section.model_dump(mode="json")
    axes = dict(_axes(definition, facts))
    for keys, values in axes.items():
        if not values:
            raise config.error([*route, *keys], "the list is empty; to pass an empty list, write [[]]")
    if (count := prod(map(len, axes.values()))) > MOST_VARIANTS:
        sizes = " x ".join(f"{len(values):,} of {keys[-1]}" for keys, values in axes.items())
        raise config.error(route, f"its lists make {count:,} libraries ({sizes}); the limit is {MOST_VARIANTS:,}")

    # [[1, 2]] only passes a list, and is left out of the name.
    swept = [keys for keys, values in axes.items() if len(values) > 1 or not isinstance(values[0], list)]
    options = dict(zip(swept, _distinct_labels([keys[-1] for keys in swept], swept), strict=True))
    paths = {(option,) for option in ["path", "environment", *facts.option_readers]}
    labelled = [
        _labelled(values, are_paths=keys in paths or keys[0] == "variables").items() for keys, values in axes.items()
    ]
    found = {}
    for combination in product(*labelled):
        chosen, setting = deepcopy(definition), {}
        for keys, (label, value) in zip(axes, combination, strict=True):
            (chosen[keys[0]] if len(keys) > 1 else chosen)[keys[-1]] = value
            if keys in options:
                setting[options[keys]] = label
        try:
            found[Variant(name, setting).name] = LibrarySection.model_validate(chosen)
        except ValidationError as error:
            within, problem = first_problem(error)
            raise config.error([*route, *within], problem) from error
    return found


def _axes(definition: dict[str, Any], facts: Facts) -> Iterator[tuple[Keys, list[Any]]]:
    """The lists to sweep. An option that is a list by nature is swept only if it is a list of lists."""
    for option, value in definition.items():
        if isinstance(value, list):
            if option not in facts.list_options or (value and all(isinstance(item, list) for item in value)):
                yield (option,), value
        elif isinstance(value, dict) and (facts.is_program or option == "variables"):
            yield from (((option, key), entry) for key, entry in value.items() if isinstance(entry, list))


def _labelled(values: list[Any], are_paths: bool) -> dict[str, Any]:
    """The distinct values of one option, by how each is written in a name."""
    distinct = list({repr(value): value for value in values}.values())
    texts = list(map(_text, distinct))
    return dict(zip(_distinct_labels(_differing_parts(texts) if are_paths else texts, distinct), distinct, strict=True))


def _differing_parts(paths: list[str]) -> list[str]:
    """Paths without the folders that they share, so that a name does not tell where a user's files lie."""
    parts = [PurePath(path).parts for path in paths]
    shared = len(os.path.commonprefix([part[:-1] for part in parts]))  # noqa: RUF071
    return ["/".join(part[shared:]) for part in parts]


def _text(value: object) -> str:
    match value:
        case bool() | None:
            return {True: "true", False: "false", None: "null"}[value]
        case list():
            return ("x" if all(isinstance(item, int) for item in value) else "+").join(map(_text, value))
        case dict():
            return "+".join(f"{key}-{_text(item)}" for key, item in value.items())
    return str(value)


def _distinct_labels(texts: list[str], values: list[Any]) -> list[str]:
    """Texts cut down to letters, digits and _.+- for a name. Those that then collide end in a digest of their value."""
    labels = [re.sub(r"[^\w.+-]+", "_", text)[:LONGEST_LABEL] or "empty" for text in texts]
    uses = Counter(labels)
    return [
        label if uses[label] == 1 else f"{label}-{digest(repr(value))[:6]}"
        for label, value in zip(labels, values, strict=True)
    ]
