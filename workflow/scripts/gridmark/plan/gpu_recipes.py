"""Choosing the recipe in envs/ that has a library's build for a card and its driver."""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gridmark.config.recipes import GpuSection, read_recipe
from gridmark.config.study import Library
from gridmark.home import HOME
from gridmark.plan.cards import Card
from gridmark.prepare.environments import RECIPES

# What a runtime's version number is divided by to give its major version: CUDA 12.4 is 12040, HIP 7.0 is 70051831.
MAJOR_VERSION = {"cuda": 1000, "hip": 10_000_000}


class Choice(NamedTuple):
    recipe: Path | None  # None if the library runs in gridmark's environment, or in one that exists
    refusal: str | None = None  # if the card or its driver is too old for every recipe, so that none is downloaded


def recipe_for(library: Library, card: Card | None) -> Choice:
    if library.recipe or library.python or not (card and card.runtime and _is_default_environment()):
        return Choice(library.recipe)
    # A user's function needs the library whose arrays it takes.
    adapter = library.options.get("arrays", library.adapter)
    offers = [
        (gpu.driver, least, recipe)
        for path, gpu in _gpu_recipes()
        for adapters, recipe in [(gpu.adapters, path), (gpu.in_default, None)]
        if gpu.runtime == card.runtime and (least := adapters.get(adapter)) is not None
    ]
    driver = (card.runtime_version or 0) // MAJOR_VERSION[card.runtime]
    capability = int(card.architecture.removeprefix("sm_")) / 10 if card.runtime == "cuda" and card.architecture else 0
    for least_driver, least_capability, recipe in offers:
        if driver >= least_driver and capability >= least_capability:
            return Choice(recipe)
    if not offers:
        return Choice(None)
    (least_driver, least_capability, _), runtime = offers[-1], card.runtime.upper()
    if capability < least_capability:
        lack = f"compute capability {least_capability}, and this card has {capability}"
    else:
        lack = f"a driver for {runtime} {least_driver}, and this one is for {runtime} {driver}"
    return Choice(None, f"our builds of {adapter} need at least {lack}; give it an `environment` with an older build")


def _is_default_environment() -> bool:
    """If gridmark is installed in an environment of the user's, its libraries are measured as they are."""
    prefix = Path(sys.prefix).resolve()
    return prefix == (HOME / ".environment").resolve() or prefix.parent.parts[-2:] == (".snakemake", "conda")


@cache
def _gpu_recipes() -> list[tuple[Path, GpuSection]]:
    """Those for the newest driver come first."""
    found = [(path, gpu) for path in sorted(RECIPES.glob("*.yaml")) if (gpu := read_recipe(path).gpu)]
    return sorted(found, key=lambda entry: -entry[1].driver)
