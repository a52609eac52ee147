"""From stored measurements to one row for each case, system and library."""

import json
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gridmark.analysis.case_columns import case_columns
from gridmark.analysis.ceilings import MEMORY, Ceilings
from gridmark.analysis.contenders import with_contenders
from gridmark.analysis.declared import DISPLAY, declared_metadata, with_display
from gridmark.analysis.places import is_timed, with_places
from gridmark.analysis.ratios import PAIRING
from gridmark.analysis.selection import DIGEST_KEY, Selection
from gridmark.analysis.speedups import NOISE, SPEEDUPS, with_noise, with_speedups
from gridmark.analysis.unmeasured import unmeasured_rows
from gridmark.analysis.visits import ADJUSTED, PERCENTILES, SUMMARY_METRICS, TIMES, from_visits, samples_of
from gridmark.base.intervals import mean_interval, time_interval
from gridmark.base.privacy import shareable
from gridmark.base.spreadsheets import write_csv
from gridmark.base.units import SELF_REPORTED
from gridmark.store.schema import SCHEMA, Row
from gridmark.workloads import WORKLOADS

# What was run, whether it passed, how fast it was and against what. The case's parameters follow these.
FIRST_COLUMNS = [
    *["workload", "case", "dtype", "library", "status", *TIMES, "speedup", "speedup_low", "speedup_high", "baseline"],
    *["hardware", "threads", "noisy", "advice", "reason", "fallback", "gflops", "gbps", "items_per_s", *ADJUSTED],
    *["system", "device", "version", "phase"],
]
LAST_COLUMNS = [
    *[name for name in [*SPEEDUPS, *NOISE] if name not in FIRST_COLUMNS],
    *["dense_s", "parent_s", "parent_error", "error", "rounds", "stopped", "disturbed", "calm", *PERCENTILES],
    *["compile_s", "transfer_s", *SUMMARY_METRICS],
    *["verified", "source", "value", "value_low", "value_high", "unit", "better"],
    *["flops", "bytes", "weights", "peak_gflops", "peak_gbps", "kernel", "driver", "build", "tuning", "method"],
    *["cpu", "memory_gib", "os", "governor", "gridmark", "measured_at", "case_id", "key", "id"],
]
# Columns that the history has and the summary drops.
DETAILS = ["is_current", "parameters", "provenance", "runs", *PAIRING, "place", "contender", *DISPLAY]
ORDER = ["system", "threads", "position", "library", "measured_at", "id"]
SCAFFOLDING = ["position", "dense_id", "parent_id", "unverified", "stored"]  # only while the history is made
TAKEN = {*FIRST_COLUMNS, *LAST_COLUMNS, *DETAILS, *SCAFFOLDING, *(field.name for field in fields(Row))}
FACTS = dict.fromkeys(["provenance", "tuning", "fallback", "cpu", "os", "governor", "gridmark"], "str")
FACTS |= {"memory_gib": "float", "weights": "Int64", "method": "Int64"}
FACTS |= {"unverified": "str", "parent_id": "str", "parent_error": "float"}


def summarise(selection: Selection) -> pd.DataFrame:
    return current_of(history_of(selection))


def write_summary(selection: Selection, parquet: Path, csv: Path, history: Path, samples: Path) -> None:
    rows = history_of(selection, stored := selection.read())
    samples_of(stored).to_parquet(samples)
    _write(rows, history, declared_metadata(selection.study.figures, selection.study.tables))
    _write(current := current_of(rows), parquet, {DIGEST_KEY: selection.digest})
    write_csv(current, csv)


def _write(rows: pd.DataFrame, path: Path, metadata: dict[bytes, str]) -> None:
    table = pa.Table.from_pandas(rows, preserve_index=False)
    pq.write_table(table.replace_schema_metadata(table.schema.metadata | metadata), path)


def current_of(history: pd.DataFrame) -> pd.DataFrame:
    return history[history["is_current"]].drop(columns=DETAILS).reset_index(drop=True)


def history_of(selection: Selection, stored: pa.Table | None = None) -> pd.DataFrame:
    """The summary's rows, those of the libraries' other builds, and those of the cases that were never measured."""
    stored = selection.read() if stored is None else stored
    study, rows = selection.study, stored.select([name for name in SCHEMA.names if name != "visits"]).to_pandas()
    devices = {entry.id: entry.device for entry in selection.current}
    rows["is_current"], rows["device"] = rows["id"].isin(devices), rows["id"].map(devices).fillna(rows["device"])
    rows["rounds"] = pc.list_value_length(stored["visits"]).to_numpy()
    rows = _with_values(rows.join(from_visits(stored, (is_timed(rows) & (rows["status"] == "ok")).to_numpy())))
    rows["reason"] = rows["reason"].map(shareable).astype("str")

    cases = case_columns(rows, study, TAKEN)
    facts = _provenance(rows["provenance"].unique())
    rows = rows.merge(cases, on="case_id").rename(columns={"provenance": "stored"}).merge(facts, on="stored")
    rows["gflops"] = rows["flops"].where(rows["flops"] > 0) / rows["median_s"] / 1e9
    rows["gbps"] = rows["bytes"].where(rows["bytes"] > 0) / rows["median_s"] / 1e9
    counts_items = rows["workload"].isin([name for name, kind in WORKLOADS.items() if kind.unit == "items/s"])
    batch = rows["batch"].where(counts_items).astype(float) if "batch" in rows else 1
    rows["items_per_s"] = (batch / rows["median_s"]).where(counts_items)
    rows = _with_ceilings(rows, selection.ceilings)
    rows = rows.sort_values(ORDER, ignore_index=True)
    rows.loc[rows["mode"] != "latency", list(PERCENTILES)] = np.nan
    rows = _with_twins(with_noise(with_speedups(rows, study.baseline)))
    if len(unmeasured := unmeasured_rows(rows, cases, study)):
        rows = pd.concat([rows, unmeasured]).sort_values(ORDER, ignore_index=True)
    rows = with_contenders(with_display(with_places(_with_checks(rows)), study.display))
    parameters = [name for name in cases if name not in [*FIRST_COLUMNS, *LAST_COLUMNS, *SCAFFOLDING]]
    return pd.DataFrame(rows[[*FIRST_COLUMNS, *parameters, *LAST_COLUMNS, *DETAILS]])


def _with_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Add intervals to self-reported and imported values, and fill in the times of those that are times.

    A self-reported value's interval comes from its rounds. An imported value has one only if its runs were published.
    """
    values, ends = rows["value"], np.full((len(rows), 2), np.nan)
    for index, value, runs, source in rows.loc[values.notna(), ["value", "runs", "source"]].itertuples():
        if source == SELF_REPORTED:
            ends[index] = time_interval(runs)[1:]
        else:
            half_width = mean_interval(runs)
            ends[index] = np.maximum([value - half_width, value + half_width], value / 100)  # stay above zero
    rows = rows.assign(value_low=ends[:, 0], value_high=ends[:, 1])
    for time, published in zip(TIMES, ["value", "value_low", "value_high"], strict=True):
        rows[time] = rows[time].fillna(rows["call_s"] * (rows[published] / values))
    return rows.assign(rounds=rows["rounds"].where(is_timed(rows), rows["runs"].map(np.size)))


def _with_ceilings(rows: pd.DataFrame, ceilings: Ceilings) -> pd.DataFrame:
    places = list(zip(rows["system"], rows["threads"], rows["dtype"], strict=True))
    return rows.assign(
        peak_gflops=np.array([ceilings.get(place, np.nan) for place in places]),
        peak_gbps=np.array([ceilings.get((system, threads, MEMORY), np.nan) for system, threads, _ in places]),
    )


def _provenance(texts: Iterable[str]) -> pd.DataFrame:
    records = []
    for text in texts:
        facts = shareable(json.loads(text))
        tuning, weights = facts["options"].get("tuning"), facts.get("model", {}).get("parameters")
        parent = facts.get("parent", {})
        derived = {
            "provenance": json.dumps(facts),
            "tuning": json.dumps(tuning) if tuning else None,
            "weights": weights,
            "parent_id": parent.get("case_id"),
            "parent_error": parent.get("error"),
        }
        records.append(facts | facts["hardware"] | derived | {"stored": text})
    return pd.DataFrame(records, columns=["stored", *FACTS]).astype(FACTS | {"stored": "str"})


def _with_twins(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the same library's time on a sparse case's dense twin, and on a quantised model's parent."""
    same = ["system", "threads", "library"]
    current = rows.loc[rows["is_current"], [*same, "case_id", "median_s"]]
    for twin in ["dense", "parent"]:
        twins = current.rename(columns={"case_id": f"{twin}_id", "median_s": f"{twin}_s"})
        rows = rows.merge(twins, "left", [*same, f"{twin}_id"])
    return rows


def _with_checks(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `verified`. A case that was timed though its output cannot be checked says so in its label."""
    is_unchecked = rows["unverified"].notna() & (rows["status"] == "ok")
    is_marked = rows["case_id"].isin(rows.loc[is_unchecked & rows["is_current"], "case_id"])
    return rows.assign(
        verified=is_timed(rows) & ~is_unchecked,
        case=rows["case"].mask(is_marked, rows["case"] + " (unverified)"),
        reason=rows["reason"].mask(is_unchecked, rows["unverified"]),
        error=rows["error"].mask(is_unchecked),
    )
