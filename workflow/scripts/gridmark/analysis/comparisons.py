"""Compares the hardware and software of systems."""

import json
from typing import Any, NamedTuple

import pandas as pd

from gridmark.analysis.places import is_imported

TITLES = {
    "cpu": "CPU",
    "gpu": "GPU",
    "gpu_driver": "GPU driver",
    "os": "OS",
    "memory_gib": "Memory (GiB)",
    "model": "CPU model",
}


class Fact(NamedTuple):
    name: str
    values: list[str]  # one for each place

    @property
    def differs(self) -> bool:
        return len(set(filter(None, self.values))) > 1


def facts_of(rows: pd.DataFrame) -> tuple[list[str], list[Fact]]:
    """The places, and a table of their hardware and software with the libraries last."""
    places = {str(place): _facts_of_place(place_rows) for place, place_rows in rows.groupby("place")}
    names = dict.fromkeys(name for facts in places.values() for name, value in facts.items() if value)
    in_order = sorted(names, key=lambda name: name.startswith("Library "))
    return list(places), [Fact(name, [_text(facts.get(name)) for facts in places.values()]) for name in in_order]


def _facts_of_place(rows: pd.DataFrame) -> dict[str, Any]:
    newest = rows.sort_values("measured_at").drop_duplicates("library", keep="last").sort_values("library")
    provenance = json.loads(newest["provenance"].iloc[-1])
    recorded = {"system": rows["system"].iloc[0]} | provenance["hardware"]
    for name in ["os", "governor", "gpu_driver", "python", "gridmark"]:
        recorded.setdefault(name, provenance.get(name))
    facts = {_title(name): value for name, value in recorded.items()}
    for library, *parts in newest[["library", "version", "kernel", "driver", "tuning"]].itertuples(index=False):
        facts[f"Library {library}"] = "; ".join(dict.fromkeys(part for part in parts if pd.notna(part)))
    return facts | {"Source": ", ".join(rows.loc[is_imported(rows), "source"].unique())}


def _title(name: str) -> str:
    """A fact's heading. Names with capitals come from imported files, and are kept as they are."""
    return TITLES.get(name, name.replace("_", " ").capitalize() if name.islower() else name)


def _text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return f"{value:g}" if isinstance(value, float) else str(value or "")
