"""Setting systems beside each other, and a library's builds."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from gridmark.analysis.leads import with_costs
from gridmark.analysis.places import is_imported
from gridmark.analysis.speeds import geometric_mean, shared

NAMES = {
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
    speed: float  # over the first's, as a geometric mean


class History(NamedTuple):
    place: str
    library: str
    workload: str
    dtype: str
    cases: int  # that all the releases finished
    releases: list[Release]


def facts_of(rows: pd.DataFrame) -> tuple[list[str], list[Fact]]:
    places: dict[str, dict[str, Any]] = {}
    for place, own in rows.groupby("place"):
        newest = own.sort_values("measured_at").drop_duplicates("library", keep="last").sort_values("library")
        recorded = json.loads(newest["provenance"].iloc[-1])
        facts = {"system": own["system"].iloc[0]} | recorded["hardware"]
        facts |= {
            name: recorded.get(name)
            for name in ["os", "governor", "gpu_driver", "python", "gridmark"]
            if name not in facts
        }
        facts = {
            NAMES.get(name, name.replace("_", " ").capitalize() if name.islower() else name): each
            for name, each in facts.items()
        }
        for library, *parts in newest[["library", "version", "kernel", "driver", "tuning"]].itertuples(index=False):
            facts[f"Library {library}"] = "; ".join(dict.fromkeys(each for each in parts if pd.notna(each)))
        places[str(place)] = facts | {"Source": ", ".join(own.loc[is_imported(own), "source"].unique())}
    names = dict.fromkeys(name for facts in places.values() for name, value in facts.items() if value)
    in_order = sorted(names, key=lambda name: name.startswith("Library "))
    return list(places), [Fact(name, [_text(facts.get(name)) for facts in places.values()]) for name in in_order]


def histories(rows: pd.DataFrame) -> Iterator[History]:
    ok = with_costs(rows[rows["status"] == "ok"]).fillna({"dtype": "", "version": "", "build": ""})
    ok = ok.sort_values("measured_at", kind="stable")
    for names, own in ok.groupby(["place", "library", "workload", "dtype"]):
        builds = own[["version", "build"]].drop_duplicates()
        if (
            len(builds) < 2
            or (
                own := shared(own.drop_duplicates(["version", "build", "case"], keep="last"), ["version", "build"])
            ).empty
        ):
            continue
        means = own.groupby(["version", "build"], sort=False).agg(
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
        yield History(place, library, workload, dtype, own["case"].nunique(), releases)


def _text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return f"{value:g}" if isinstance(value, float) else str(value or "")
