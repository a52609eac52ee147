"""A paragraph for a paper's methods section, from what the results record."""

import json
from collections.abc import Iterable, Iterator

import pandas as pd

from gridmark.analysis.places import is_imported, is_reported
from gridmark.base.numbers import counted
from gridmark.workloads import case_from, workload_named


def methods(summary: pd.DataFrame) -> str:
    verified = summary[summary["verified"]]
    sentences = _of_measurements(verified) if (verified["status"] == "ok").any() else []
    if programs := sorted(summary.loc[is_reported(summary) & summary["value"].notna(), "library"].unique()):
        sentences.append(f"The results of {_listed(programs)} are self-reported and unverified.")
    if sources := sorted(summary.loc[is_imported(summary), "source"].unique()):
        sentences.append(f"Published results, which we did not verify, come from {_listed(sources)}.")
    return " ".join(sentences) or "No case was measured."


def _of_measurements(verified: pd.DataFrame) -> list[str]:
    ok = verified[verified["status"] == "ok"]
    sentences = [f"We measured {counted(ok['case_id'].nunique(), 'case')} with gridmark {_listed(ok['gridmark'])}."]
    for _, rows in ok.groupby("system"):
        sentences.append(_of_system(rows))
    low, high = ok["rounds"].min(), ok["rounds"].max()
    sentences += [
        f"Each time is the median of {low if low == high else f'{low} to {high}'} rounds, each in a fresh process, "
        "with the libraries in alternation; intervals are at 95% confidence over the rounds.",
        "Only steady-state calls were timed, by the host's clock and up to the device's completion; preparation, "
        "the first call and transfers are excluded.",
        "Inputs were seeded and random, and what the timed calls wrote was checked against a reference in each round.",
    ]
    sentences += filter(None, _workload_notes(ok))
    if noisy := int(ok["noisy"].sum()):
        sentences.append(f"{noisy:,} of the {counted(len(ok), 'result')} missed the precision that was asked for.")
    if len(others := verified.loc[verified["status"] != "ok", "status"].value_counts().sort_index()):
        sentences.append(f"Left out are {_listed(f'{count:,} {status}' for status, count in others.items())}.")
    return sentences


def _workload_notes(rows: pd.DataFrame) -> Iterator[str]:
    for workload, records in rows.drop_duplicates("case_id").groupby("workload")["parameters"]:
        yield workload_named(str(workload)).methods_note([case_from(json.loads(record)) for record in records])


def _of_system(rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    host = f" with {first['cpu']}" if first["hardware"] != first["cpu"] else ""
    governor = f", governor {first['governor']}" if pd.notna(first["governor"]) else ""
    threads = sorted(rows["threads"].unique())
    builds = (
        _named(*build) for build in rows[["library", "version", "driver"]].drop_duplicates().itertuples(index=False)
    )
    settings = list(_settings(rows))
    return (
        f"On {first['hardware']}{host} ({first['memory_gib']:g} GiB, {first['os']}{governor}), "
        f"at {_listed(map(str, threads))} thread{'' if threads == [1] else 's'}, "
        f"we ran {_listed(sorted(builds, key=str.casefold))}" + (f", with {_listed(settings)}." if settings else ".")
    )


def _settings(rows: pd.DataFrame) -> Iterator[str]:
    """Each environment variable that was set, and the libraries that it applied to."""
    set_ups = rows[["library", "provenance"]].drop_duplicates()
    texts = set_ups["provenance"].map(lambda text: [*map("=".join, json.loads(text)["variables"].items())])
    for setting, affected in set_ups.assign(setting=texts).explode("setting").groupby("setting"):
        is_always_set = len(affected) == set_ups["library"].isin(affected["library"]).sum()
        yield f"{setting} (for {'' if is_always_set else 'some results of '}{_listed(sorted(affected['library']))})"


def _named(library: str, version: str, driver: str | None) -> str:
    """A library with its version and driver. A version that is only a build digest is left out."""
    if version.startswith("build "):
        name = library
    elif version.casefold().startswith(library):
        name = version
    else:
        name = f"{library} {version}"
    return name if pd.isna(driver) else f"{name} on {driver}"


def _listed(items: Iterable[str]) -> str:
    *others, last = dict.fromkeys(items)
    return f"{', '.join(others)} and {last}" if others else last
