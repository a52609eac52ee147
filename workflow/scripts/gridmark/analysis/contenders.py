"""What a result is called in every figure, table and sentence: a library, in one build and with one set of settings."""

import json
from functools import cache

import pandas as pd

from gridmark.analysis.unmeasured import UNMEASURED

# What may tell two results of one library apart, besides the settings in their provenance.
SET_UP = ["library", "fallback", "version", "kernel", "driver", "provenance", "build"]
type Traits = dict[str, str]  # each is the words that say it


def shown(history: pd.DataFrame) -> pd.DataFrame:
    """The summary's rows, and those of the cases that were never measured."""
    return history[history["is_current"] | (history["status"] == UNMEASURED)]


def with_contenders(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `contender` to rows with places and display names.

    If a library has several builds or settings in one place, each gets the few words that tell it from the others.
    A sole current one needs none.
    """
    is_built = rows["status"].ne("unavailable") & rows["status"].ne(UNMEASURED)
    built = rows.loc[is_built, ["place", *SET_UP, "display_name"]].fillna("")
    numbers = built.groupby(list(built), sort=False).ngroup()
    current = set(numbers[rows.loc[is_built, "is_current"]])
    groups: dict[tuple[str, str], dict[int, Traits]] = {}
    for number, place, *set_up, name in built.set_axis(numbers)[~numbers.duplicated().to_numpy()].itertuples():
        groups.setdefault((place, name), {})[number] = _traits(*set_up)

    contenders = {}
    for (_, name), set_ups in groups.items():
        in_use = [traits for number, traits in set_ups.items() if number in current]
        for number, traits in set_ups.items():
            words = _differences(traits, in_use if traits in in_use else list(set_ups.values()))
            fallback = f" ({traits['fallback']})" if traits["fallback"] else ""
            contenders[number] = f"{name} {', '.join(words)}".rstrip() + fallback
    return rows.assign(contender=numbers.map(contenders).reindex(rows.index).astype("str").fillna(rows["display_name"]))


def _traits(library: str, fallback: str, version: str, kernel: str, driver: str, provenance: str, build: str) -> Traits:
    traits = {"fallback": fallback, "library": f"[{library}]", "version": version, "kernel": kernel, "driver": driver}
    return traits | _settings(provenance) | {"build": build and f"build {build}"}


@cache
def _settings(provenance: str) -> Traits:
    facts = json.loads(provenance)
    settings = facts.get("options", {}) | facts.get("variables", {})
    settings |= {name: facts.get(name) for name in ["gpu_driver", "governor"]}
    # A structure, such as a tuning, is too long for a name. The build's digest covers it.
    return {
        f"{name}=": "tuned" if name == "tuning" else f"{name}={value}"
        for name, value in settings.items()
        if name == "tuning" or isinstance(value, str | int | float)
    }


def _differences(own: Traits, rivals: list[Traits]) -> list[str]:
    """The first traits that tell this set-up from all of its rivals. The fallback is always shown, so it is free."""
    words = []
    for trait in dict.fromkeys([*(name for traits in rivals for name in traits if name != "build"), "build"]):
        alike = [rival for rival in rivals if rival.get(trait, "") == own.get(trait, "")]
        if len(alike) < len(rivals) and trait != "fallback":
            words.append(own.get(trait) or f"no {trait.removesuffix('=')}")
        rivals = alike
    return words
