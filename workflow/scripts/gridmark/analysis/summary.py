"""From stored measurements to one row for each case, system and library."""

import json
from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gridmark.analysis.ceilings import MEMORY, Ceilings
from gridmark.analysis.ratios import PAIRING
from gridmark.analysis.selection import DIGEST_KEY, Selection
from gridmark.analysis.speedups import NOISE, SPEEDUPS, with_noise, with_speedups
from gridmark.analysis.visits import ADJUSTED, PERCENTILES, SUMMARY_METRICS, TIMES, from_visits, samples_of
from gridmark.base.intervals import mean_interval, time_interval
from gridmark.base.privacy import shareable
from gridmark.base.spreadsheets import write_csv
from gridmark.base.units import SELF_REPORTED
from gridmark.base.variants import natural_key
from gridmark.store.schema import EXTERNAL, Row
from gridmark.workloads import WORKLOADS, Case, FileCase, case_from

FIGURES_KEY = b"gridmark_figures"
FIRST_COLUMNS = ["system", "device", "library", "version", "workload", "case", "dtype", "phase", "threads"]
LAST_COLUMNS = [
    *["status", "reason", *TIMES, *ADJUSTED, "gflops", "gbps", "items_per_s", *SPEEDUPS, "dense_s"],
    *["error", "rounds", "stopped", *NOISE, "disturbed", *PERCENTILES],
    *["compile_s", "transfer_s", *SUMMARY_METRICS],
    *["verified", "source", "value", "value_low", "value_high", "unit", "better"],
    *["flops", "bytes", "weights", "peak_gflops", "peak_gbps", "hardware", "kernel", "driver", "build", "tuning"],
    *["fallback", "method"],
    *["cpu", "memory_gib", "os", "governor", "gridmark", "measured_at", "case_id", "key", "id"],
]
# Columns that the history has and the summary drops.
DETAILS = ["is_current", "parameters", "provenance", "runs", *PAIRING]
STORED_COLUMNS = [field.name for field in fields(Row)]
FACTS = dict.fromkeys(["provenance", "tuning", "fallback", "cpu", "os", "governor", "gridmark"], "str")
FACTS |= {"memory_gib": "float", "weights": "Int64", "method": "Int64"}
# A parameter is missing in the rows of other workloads. Nullable types keep it from becoming a float.
NULLABLE: dict[object, str] = {int: "Int64", bool: "boolean"}


def summarise(selection: Selection) -> pd.DataFrame:
    return current_of(history_of(selection, selection.read()))


def write_summary(selection: Selection, parquet: Path, csv: Path, history: Path, samples: Path) -> None:
    rows = history_of(selection, stored := selection.read())
    rows.to_parquet(history)
    samples_of(stored).to_parquet(samples)
    table = pa.Table.from_pandas(current := current_of(rows), preserve_index=False)
    figures = json.dumps([asdict(figure) for figure in selection.study.figures])
    metadata = table.schema.metadata | {DIGEST_KEY: selection.digest, FIGURES_KEY: figures}
    pq.write_table(table.replace_schema_metadata(metadata), parquet)
    write_csv(current, csv)


def current_of(history: pd.DataFrame) -> pd.DataFrame:
    return history[history["is_current"]].drop(columns=DETAILS).reset_index(drop=True)


def history_of(selection: Selection, stored: pa.Table) -> pd.DataFrame:
    """The summary's rows, and those of the libraries' other builds."""
    study, rows = selection.study, stored.drop_columns(["visits"]).to_pandas()
    devices = {entry.id: entry.device for entry in selection.current}
    rows["is_current"], rows["device"] = rows["id"].isin(devices), rows["id"].map(devices).fillna(rows["device"])
    rows["rounds"], rows["verified"] = pc.list_value_length(stored["visits"]).to_numpy(), rows["source"].isna()
    is_timed = (rows["status"] == "ok") & rows["verified"]
    rows = _with_values(rows.join(from_visits(stored, is_timed.to_numpy())))
    rows["reason"] = rows["reason"].map(shareable).astype("str")

    cases = _cases(rows.drop_duplicates("case_id"), study.cases)
    facts = _provenance(rows["provenance"].unique())
    rows = rows.merge(cases, on="case_id").rename(columns={"provenance": "stored"}).merge(facts, on="stored")
    rows["gflops"] = rows["flops"].where(rows["flops"] > 0) / rows["median_s"] / 1e9
    rows["gbps"] = rows["bytes"].where(rows["bytes"] > 0) / rows["median_s"] / 1e9
    counts_items = rows["workload"].isin([name for name, kind in WORKLOADS.items() if kind.unit == "items/s"])
    rows["items_per_s"] = (rows.get("batch", 1) / rows["median_s"]).where(counts_items).astype(float)
    rows = _with_ceilings(rows, selection.ceilings)
    rows = rows.sort_values(["system", "threads", "position", "library", "measured_at", "id"], ignore_index=True)
    rows.loc[rows["mode"] != "latency", list(PERCENTILES)] = np.nan
    rows = _with_dense_times(with_noise(with_speedups(rows, study.baseline)))
    parameters = [name for name in cases if name not in [*FIRST_COLUMNS, *LAST_COLUMNS, "position", "dense_id"]]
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
    return rows.assign(rounds=rows["rounds"].where(rows["verified"], rows["runs"].map(np.size)))


def _cases(rows: pd.DataFrame, suite_cases: Iterable[Case]) -> pd.DataFrame:
    """One row per case: the suite's cases in its order, then other stored cases, then imported tests."""
    in_suite = {case.id: case for case in suite_cases}
    stored = {}
    for case_id, text in zip(rows["case_id"], rows["parameters"], strict=True):
        if case_id not in in_suite:
            stored[case_id] = json.loads(text)
        elif isinstance(in_suite[case_id], FileCase):  # without the file, only the store knows its operands
            in_suite[case_id] = case_from(json.loads(text))
    others = sorted(
        (case_from(record) for record in stored.values() if record["workload"] != EXTERNAL), key=_case_order
    )
    records = [_case_columns(case) for case in [*in_suite.values(), *others]]
    tests = {case_id: record["test"] for case_id, record in stored.items() if record["workload"] == EXTERNAL}
    for case_id in sorted(tests, key=lambda case_id: (natural_key(tests[case_id]), case_id)):
        records.append({"case_id": case_id, "workload": EXTERNAL, "case": tests[case_id]})

    cases = pd.DataFrame(records)
    types = _parameter_types(records)
    required = {"dtype": "str", "phase": "str", "mode": "str", "bytes": "float", "dense_id": "str"}
    cases = cases.reindex(columns=list(dict.fromkeys([*cases, *required]))).astype(types | required)
    cases["dtype"] = cases["dtype"].mask(cases["dtype"] == "")
    # Two ONNX files, or two imported tests, may have the same name.
    is_ambiguous = cases.duplicated(["workload", "dtype", "case"], keep=False)
    cases["case"] = cases["case"].mask(is_ambiguous, cases["case"] + " #" + cases["case_id"].str[-4:])
    return cases.rename_axis("position").reset_index()


def _case_columns(case: Case) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "case_id": case.id,
        "case": case.label,
        "phase": "forward",
        "bytes": float(case.bytes_moved),
    }
    columns["dense_id"] = twin.id if (twin := case.dense_twin) else None
    if not isinstance(case, FileCase):
        return columns | case.record
    # A user's parameter may have the name of one of our columns, as `kernel` does.
    taken = {*FIRST_COLUMNS, *LAST_COLUMNS, *DETAILS, *STORED_COLUMNS, *columns, "position", "stored"} - {"phase"}
    own = {f"{name}_" if name in taken else name: value for name, value in case.arguments.items()}
    return columns | {"workload": case.workload, "dtype": case.dtype, "mode": case.mode, "cache": case.cache} | own


def _parameter_types(records: list[dict[str, Any]]) -> dict[str, str]:
    """The nullable type of each column that needs one. Users' workloads may give one name values of several types."""
    found: dict[str, set[type]] = {}
    for record in records:
        for name, value in record.items():
            found.setdefault(name, set()).add(type(value))
    single = {name: NULLABLE[kind] for name, (kind, *others) in found.items() if kind in NULLABLE and not others}
    return single | {
        name: "str" for name, kinds in found.items() if len(kinds - {type(None)}) > 1 and kinds - {int, float}
    }


def _case_order(case: Case) -> tuple[Any, ...]:
    """By size. Heavy cases are grouped by variant first, which keeps a model's batch sizes together."""
    return case.workload, case.dtype, case.variant if case.is_heavy else "", case.flops, case.sizes, case.id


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
        derived = {
            "provenance": json.dumps(facts),
            "tuning": json.dumps(tuning) if tuning else None,
            "weights": weights,
        }
        records.append(facts | facts["hardware"] | derived | {"stored": text})
    return pd.DataFrame(records, columns=["stored", *FACTS]).astype(FACTS | {"stored": "str"})


def _with_dense_times(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `dense_s` to sparse cases: the same library's time on the case's dense twin."""
    same = ["system", "threads", "library"]
    twins = rows.loc[rows["is_current"], [*same, "case_id", "median_s"]]
    return rows.merge(twins.rename(columns={"case_id": "dense_id", "median_s": "dense_s"}), "left", [*same, "dense_id"])
