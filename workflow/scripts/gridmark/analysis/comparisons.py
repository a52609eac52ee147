"""Compares the hardware and software of systems, and the speed of a library's successive builds."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from gridmark.analysis.leads import with_costs
from gridmark.analysis.places import is_imported
from gridmark.analysis.speeds import geometric_mean, shared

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


class Release(NamedTuple):
    version: str
    date: str
    speed: float  # relative to the first release, as a geometric mean over cases


class History(NamedTuple):
    place: str
    library: str
    workload: str
    dtype: str
    cases: int  # the number that every release finished
    releases: list[Release]


def facts_of(rows: pd.DataFrame) -> tuple[list[str], list[Fact]]:
    """The places, and a table of their hardware and software with the libraries last."""
    places = {str(place): _facts_of_place(place_rows) for place, place_rows in rows.groupby("place")}
    names = dict.fromkeys(name for facts in places.values() for name, value in facts.items() if value)
    in_order = sorted(names, key=lambda name: name.startswith("Library "))
    return list(places), [Fact(name, [_text(facts.get(name)) for facts in places.values()]) for name in in_order]


def histories(rows: pd.DataFrame) -> Iterator[History]:
    """One history for each place, library, workload and dtype that was measured in several builds."""
    ok = with_costs(rows[rows["status"] == "ok"]).fillna({"dtype": "", "version": "", "build": ""})
    ok = ok.sort_values("measured_at", kind="stable")
    for names, group in ok.groupby(["place", "library", "workload", "dtype"]):
        builds = group[["version", "build"]].drop_duplicates()
        if len(builds) < 2:
            continue
        common = shared(group.drop_duplicates(["version", "build", "case"], keep="last"), ["version", "build"])
        if common.empty:
            continue
        means = common.groupby(["version", "build"], sort=False).agg(
            cost=("cost", geometric_mean), date=("measured_at", "min")
        )
        releases = [
            Release(
                f"{version}, build {build}" if builds["version"].duplicated().any() else version,
                f"{date:%Y-%m-%d}",
                means["cost"].iloc[0] / cost,
            )
            for version, build, cost, date in means.reset_index().itertuples(index=False)
        ]
        place, library, workload, dtype = map(str, names)
        yield History(place, library, workload, dtype, common["case"].nunique(), releases)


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
