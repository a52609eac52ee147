"""Google Benchmark's JSON, in both directions."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from statistics import median
from typing import Any

import pandas as pd

from gridmark import __version__
from gridmark.base.units import SECONDS
from gridmark.formats.published import Machine, Published, Test, date_of, number

TOOL = "Google Benchmark"
AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")


def read(document: dict[str, Any]) -> Iterator[Published]:
    context = document.get("context", {})
    facts = {name: str(context[name]) for name in ["num_cpus", "mhz_per_cpu", "library_build_type"] if name in context}
    name = f"{facts.get('num_cpus', 'Some')} CPUs" + (f" at {mhz} MHz" if (mhz := facts.get("mhz_per_cpu")) else "")
    machine = Machine(name, facts, str(context.get("host_name")))
    for test, entries in _by_test(document["benchmarks"]).items():
        failure = next((each for each in entries["runs"] if each.get("error_occurred") or each.get("skipped")), {})
        chosen = [] if failure else entries.get("median") or entries["runs"] or entries.get("mean")
        if not (chosen or failure):  # a fitted complexity
            continue
        unit = (chosen or [failure])[0].get("time_unit", "ns")
        values, runs = (
            [number(each["real_time"]) * (SECONDS[each.get("time_unit", "ns")] / SECONDS[unit]) for each in own]
            for own in (chosen or [], [] if failure else entries["runs"])
        )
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


def document_of(summary: pd.DataFrame, samples: pd.DataFrame) -> dict[str, Any]:
    """A repetition is a round. A name holds no version, so that compare.py can match two exports."""
    rounds = samples.groupby(["id", "round"]).agg(
        seconds=("seconds", "median"), count=("seconds", "size"), busy_cpus=("busy_cpus", "first")
    )
    rounds = rounds.fillna(0).reset_index("round", drop=True)  # nobody else's result tells its CPU time
    by_id = {name: own.to_numpy() for name, own in rounds.groupby("id")}
    place = summary["system"] + "/threads:" + summary["threads"].astype(str)
    names = summary["workload"] + "/" + (summary["dtype"] + "/").fillna("") + summary["case"] + "/" + summary["library"]
    entries: list[dict[str, Any]] = []
    for name, row in zip(names + "/" + place if place.nunique() > 1 else names, summary.itertuples(), strict=True):
        entry = {"name": name, "run_name": name, "run_type": "iteration", "threads": 1}
        entry |= {} if row.verified else {"label": f"unverified; {row.source}"}
        if row.status != "ok":  # with a time of 0, compare.py would call it infinitely faster
            entries.append(entry | {"error_occurred": True, "error_message": f"{row.status}: {row.reason}"})
        elif pd.notna(row.median_s):
            own: Any = by_id.get(str(row.id), [(row.median_s, 1, 0)])
            entry |= {"repetitions": len(own), "time_unit": "ns"}
            for index, (seconds, count, busy) in enumerate(own):
                entries.append(entry | {"repetition_index": index, "iterations": int(count)} | _times(seconds, busy))
            summed = {"name": f"{name}_median", "run_type": "aggregate", "aggregate_name": "median"}
            summed |= _times(row.median_s, median(busy for *_, busy in own))
            entries.append(entry | summed | {"aggregate_unit": "time", "iterations": len(own)})
    context = {"date": summary["measured_at"].max().isoformat(), "executable": "gridmark", "json_schema_version": 1}
    return {"context": context | {"library_version": __version__}, "benchmarks": entries}


def _times(seconds: Any, busy_cpus: float) -> dict[str, Any]:
    return {"real_time": float(seconds) * 1e9, "cpu_time": float(seconds * busy_cpus) * 1e9}


def _by_test(entries: list[dict[str, Any]]) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """Old files mark an aggregate only by the ending of its name."""
    tests: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for each in entries:
        name, kind = each.get("run_name", each["name"]), each.get("aggregate_name", "runs")
        if each.get("run_type") != "iteration" and (ending := AGGREGATE.fullmatch(each["name"])):
            name, kind = ending.groups()
        tests.setdefault(name, {"runs": []}).setdefault(kind, []).append(each)
    return tests
