"""Reads and writes Google Benchmark's JSON."""

import re
from collections.abc import Iterator
from math import isnan
from pathlib import PureWindowsPath
from statistics import median
from typing import TYPE_CHECKING, Any, cast

from gridmark import __version__
from gridmark.base.spelling import plain
from gridmark.base.units import SECONDS
from gridmark.formats.published import LeftOut, Machine, Published, Test, date_of, number

if TYPE_CHECKING:
    import pandas as pd

TOOL = "Google Benchmark"
AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")


def read(document: dict[str, Any]) -> Iterator[Published | LeftOut]:
    context = document.get("context", {})
    known = ["num_cpus", "mhz_per_cpu", "library_build_type"]
    facts = {name: str(context[name]).removesuffix(".0") for name in known if name in context}
    name = f"{facts.get('num_cpus', 'Some')} CPUs" + (f" at {mhz} MHz" if (mhz := facts.get("mhz_per_cpu")) else "")
    machine = Machine(name, facts, str(context.get("host_name")))
    for test, entries in _by_test(document["benchmarks"]).items():
        failure = next((run for run in entries["runs"] if run.get("error_occurred") or run.get("skipped")), {})
        chosen = [] if failure else entries.get("median") or entries["runs"] or entries.get("mean")
        if not (chosen or failure):
            yield LeftOut("test", "with neither a run nor a mean or median, such as a complexity fit")
            continue
        unit = _unit((chosen or [failure])[0])
        values = _real_times(chosen or [], unit)
        runs = [] if failure else _real_times(entries["runs"], unit)
        reason = failure.get("error_message") or failure.get("skip_message") or "its source reports an error"
        yield Published(
            machine=machine,
            library=PureWindowsPath(context.get("executable") or "google-benchmark").name,
            work=Test(test),
            date=date_of(context.get("date")),
            unit=unit,
            value=median(values) if values else None,
            runs=runs,
            failure=("unsupported" if failure.get("skipped") else "crashed", reason),
        )


def document_of(summary: "pd.DataFrame", samples: "pd.DataFrame") -> dict[str, Any]:
    """Export a summary, with one repetition per round. Names omit versions, so compare.py can match two exports."""
    rounds = samples.groupby(["id", "round"]).agg(
        seconds=("seconds", "median"), count=("seconds", "size"), busy_cpus=("busy_cpus", "first")
    )
    rounds = rounds.fillna(0).reset_index("round", drop=True)  # imported results have no CPU time
    by_id = {name: group.to_numpy() for name, group in rounds.groupby("id")}
    place = summary["system"] + "/threads:" + summary["threads"].astype(str)
    names = summary["workload"] + "/" + (summary["dtype"] + "/").fillna("") + summary["case"] + "/" + summary["library"]
    entries: list[dict[str, Any]] = []
    for name, row in zip(names + "/" + place if place.nunique() > 1 else names, summary.itertuples(), strict=True):
        entry = {"name": name, "run_name": name, "run_type": "iteration", "threads": 1}
        if not row.verified:
            entry["label"] = f"unverified; {row.source}"
        if row.status != "ok":  # with a time of 0, compare.py would call it infinitely faster
            entries.append(entry | {"error_occurred": True, "error_message": f"{row.status}: {row.reason}"})
        elif not isnan(cast(float, row.median_s)):
            repetitions: Any = by_id.get(str(row.id), [(row.median_s, 1, 0)])
            entry |= {"repetitions": len(repetitions), "time_unit": "ns"}
            for index, (seconds, count, busy) in enumerate(repetitions):
                entries.append(entry | {"repetition_index": index, "iterations": int(count)} | _times(seconds, busy))
            aggregate = {"name": f"{name}_median", "run_type": "aggregate", "aggregate_name": "median"}
            aggregate |= _times(row.median_s, median(busy for *_, busy in repetitions))
            entries.append(entry | aggregate | {"aggregate_unit": "time", "iterations": len(repetitions)})
    context = {"date": summary["measured_at"].max().isoformat(), "executable": "gridmark", "json_schema_version": 1}
    return {"context": context | {"library_version": __version__}, "benchmarks": entries}


def _real_times(entries: list[dict[str, Any]], unit: str) -> list[float]:
    return [number(entry["real_time"]) * (SECONDS[_unit(entry)] / SECONDS[unit]) for entry in entries]


def _unit(entry: dict[str, Any]) -> str:
    if (unit := plain(entry.get("time_unit", "ns"))) not in SECONDS:
        raise ValueError(f"{entry['name']!r} has the unknown time_unit {entry['time_unit']!r}")
    return unit


def _times(seconds: Any, busy_cpus: float) -> dict[str, Any]:
    return {"real_time": float(seconds) * 1e9, "cpu_time": float(seconds * busy_cpus) * 1e9}


def _by_test(entries: list[dict[str, Any]]) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """Group entries by test, then by aggregate name or "runs". Old files mark an aggregate only by a name suffix."""
    tests: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for entry in entries:
        name, kind = entry.get("run_name", entry["name"]), entry.get("aggregate_name", "runs")
        if entry.get("run_type") != "iteration" and (ending := AGGREGATE.fullmatch(entry["name"])):
            name, kind = ending.groups()
        tests.setdefault(name, {"runs": []}).setdefault(kind, []).append(entry)
    return tests
