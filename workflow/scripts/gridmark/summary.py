"""From raw samples to one row for each case, system and library."""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gridmark.ceilings import MEMORY, Ceilings
from gridmark.intervals import Interval, independent_ratio, time_interval
from gridmark.plan import SUMMARY_DIGEST_KEY, Plan
from gridmark.spreadsheets import write_csv
from gridmark.workloads import WORKLOADS
from gridmark.workloads.sparse import SparseGemm

# Rows that agree in these may be ranked against each other.
CONTEST = ["system", "threads", "workload", "dtype"]
TIMES = ["median_s", "low_s", "high_s"]
PERCENTILES = {"p50_s": 50, "p90_s": 90, "p99_s": 99}
# A percentile is given when at least this many calls were slower than it.
CALLS_BEYOND = 10
FIRST_COLUMNS = ["system", "device", "library", "version", "workload", "case", "dtype", "phase", "threads"]
LAST_COLUMNS = [
    *[
        "status",
        "reason",
        *TIMES,
        "gflops",
        "gbps",
        "items_per_s",
        "baseline",
        "speedup",
        "speedup_low",
        "speedup_high",
    ],
    "dense_s",
    *["error", "rounds", "stopped", "noisy", "disturbed", *PERCENTILES],
    *["prepare_s", "first_call_s", "compile_s", "transfer_s", "overhead_s", "peak_memory_bytes", "energy_j"],
    *["flops", "bytes", "parameters", "peak_gflops", "peak_gbps", "hardware", "kernel", "driver", "build", "tuning"],
    *["cpu", "memory_gib", "os", "governor", "gridmark", "measured_at", "key"],
]
# A parameter is empty in the rows of other workloads, and must not turn into a float for that.
NULLABLE: dict[object, str] = {int: "Int64", bool: "boolean"}


def summarise(plan: Plan) -> pd.DataFrame:
    entries = plan.summary_entries()
    stored = plan.store.read(entries)
    rows = stored.drop_columns(["visits", "parameters"]).to_pandas()
    rows["device"] = rows["id"].map({entry.id: entry.device for entry in entries})
    rows["rounds"] = pc.list_value_length(stored["visits"]).to_numpy()
    rows = rows.join(_from_visits(stored["visits"].combine_chunks(), (rows["status"] == "ok").to_numpy()))
    is_wide = rows["high_s"] > rows["median_s"] * (1 + rows["precision"])
    rows["noisy"] = is_wide | (rows["disturbed"] & (rows["status"] == "ok"))

    cases = _cases(plan)
    rows = rows.merge(cases, on="case_id").merge(_provenance(rows["provenance"]), on="provenance")
    rows["gflops"] = rows["flops"].where(rows["flops"] > 0) / rows["median_s"] / 1e9
    rows["gbps"] = rows["bytes"].where(rows["bytes"] > 0) / rows["median_s"] / 1e9
    rows["items_per_s"] = (rows.get("batch", 1) / rows["median_s"]).where(rows["workload"] == "model").astype(float)
    rows = _with_ceilings(rows, plan.ceilings())
    rows = rows.sort_values(["system", "threads", "position", "library"], ignore_index=True)
    rows.loc[rows["mode"] != "latency", list(PERCENTILES)] = np.nan
    rows = _with_dense_times(_with_speedups(rows, plan.study.baseline))
    parameters = [name for name in cases if name not in [*FIRST_COLUMNS, "case_id", "position", "bytes"]]
    return pd.DataFrame(rows[[*FIRST_COLUMNS, *parameters, *LAST_COLUMNS]])


def write_summary(plan: Plan, parquet: Path, csv: Path) -> None:
    rows = summarise(plan)
    table = pa.Table.from_pandas(rows, preserve_index=False)
    metadata = table.schema.metadata | {SUMMARY_DIGEST_KEY: plan.summary_digest()}
    pq.write_table(table.replace_schema_metadata(metadata), parquet)
    write_csv(rows, csv)


def _cases(plan: Plan) -> pd.DataFrame:
    cases = pd.DataFrame(
        {"case_id": case.id, "case": case.label, "phase": "forward", "bytes": float(case.bytes_moved)} | case.record
        for case in plan.study.cases
    )
    parameters = (each for name in cases["workload"].unique() for each in WORKLOADS[name].parameters())
    types = {each.name: NULLABLE[each.type] for each in parameters if each.type in NULLABLE}
    return cases.astype(types).rename_axis("position").reset_index()


def _with_ceilings(rows: pd.DataFrame, ceilings: Ceilings) -> pd.DataFrame:
    places = list(zip(rows["system"], rows["threads"], rows["dtype"], strict=True))
    return rows.assign(
        peak_gflops=np.array([ceilings.get(place, np.nan) for place in places]),
        peak_gbps=np.array([ceilings.get((system, threads, MEMORY), np.nan) for system, threads, _ in places]),
    )


def _from_visits(visits: pa.ListArray, is_ok: np.ndarray) -> pd.DataFrame:
    """Rows that are not `ok` get no figure of any kind."""
    flat, rounds = visits.flatten(), pc.list_value_length(visits).to_numpy()
    row_of_visit = np.repeat(np.arange(len(visits)), rounds)
    each = pa.Table.from_struct_array(flat).drop_columns(["samples_s", "latencies_s"]).to_pandas()
    each["transfer_s"] = each["upload_s"] + each["download_s"]
    by_row = each.groupby(row_of_visit)
    figures = by_row[["prepare_s", "first_call_s", "transfer_s", "overhead_s", "energy_j"]].median()
    # Memory that an earlier case left with the library can only add to a visit's peak.
    figures["peak_memory_bytes"] = by_row["peak_memory_bytes"].min()
    figures = figures.reindex(range(len(visits)))

    samples = flat.field("samples_s")
    visit_of_sample = pc.list_parent_indices(samples).to_numpy()
    round_times = pd.Series(samples.flatten().to_numpy()).groupby(visit_of_sample).median().to_numpy()
    first_visit, times = np.cumsum(rounds) - rounds, np.full((len(visits), len(TIMES)), np.nan)
    for count in np.unique(rounds[is_ok]):
        alike = is_ok & (rounds == count)
        times[alike] = np.column_stack(time_interval(round_times[first_visit[alike, None] + np.arange(count)]))
    figures[TIMES] = times
    figures["compile_s"] = (by_row["first_call_s"].max() - figures["median_s"]).clip(lower=0)

    # Where a sample is one call, it is a latency too.
    singles = pc.if_else(
        pc.equal(flat.field("calls"), 1), samples.cast(flat.field("latencies_s").type), flat.field("latencies_s")
    )
    ends = np.cumsum(np.bincount(row_of_visit, pc.list_value_length(singles).fill_null(0), len(visits))).astype(int)
    figures[list(PERCENTILES)] = np.array(
        [_percentiles(own) for own in np.split(singles.flatten().to_numpy(), ends)[:-1]]
    ).reshape(-1, len(PERCENTILES))
    figures.loc[~is_ok] = np.nan
    return pd.DataFrame(figures)


def _percentiles(latencies: np.ndarray) -> list[float]:
    ordered, count = np.sort(latencies), len(latencies)
    return [
        float(ordered[count * percent // 100]) if count * (100 - percent) >= 100 * CALLS_BEYOND else np.nan
        for percent in PERCENTILES.values()
    ]


def _provenance(texts: pd.Series) -> pd.DataFrame:
    records = []
    for text in texts.unique():
        facts = json.loads(text)
        tuning = facts["options"].get("tuning")
        records.append(
            {"provenance": text, "tuning": json.dumps(tuning) if tuning else None}
            | facts
            | facts["hardware"]
            | facts.get("model", {})
        )
    columns = {
        "provenance": "str",
        "tuning": "str",
        "cpu": "str",
        "memory_gib": "float",
        "os": "str",
        "governor": "str",
        "gridmark": "str",
        "parameters": "Int64",
    }
    return pd.DataFrame(records, columns=list(columns)).astype(columns)


def _with_speedups(rows: pd.DataFrame, preferred: str | None) -> pd.DataFrame:
    """Where the suite's baseline has no result at all, as on a GPU, the library with the most stands in."""
    ok = rows[rows["status"] == "ok"]
    counts = ok.groupby([*CONTEST, "library"]).size().reset_index(name="count")
    counts["preferred"] = counts["library"] == preferred
    ranked = counts.sort_values(["preferred", "count"], ascending=False, kind="stable").drop_duplicates(CONTEST)
    rows = rows.merge(ranked[[*CONTEST, "library"]].rename(columns={"library": "baseline"}), on=CONTEST, how="left")

    same = ["system", "threads", "case_id", "baseline"]
    base = rows[same].merge(ok.rename(columns={"library": "baseline"})[[*same, *TIMES]], on=same, how="left")
    theirs, ours = (Interval(*(each[name] for name in TIMES)) for each in (base, rows))
    speedup = independent_ratio(theirs, ours)
    low, high = (end.mask(rows["library"] == rows["baseline"], speedup.middle) for end in speedup[1:])
    return rows.assign(speedup=speedup.middle, speedup_low=low, speedup_high=high)


def _with_dense_times(rows: pd.DataFrame) -> pd.DataFrame:
    """Beside a sparse product: the same library's time with the matrix stored whole."""
    if "storage" not in rows:
        return rows.assign(dense_s=np.nan)
    same = ["system", "threads", "library", *(each.name for each in fields(SparseGemm) if each.name != "storage")]
    dense = rows.loc[rows["storage"] == "dense", [*same, "median_s"]].rename(columns={"median_s": "dense_s"})
    return rows.merge(dense.assign(storage="csr"), on=[*same, "storage"], how="left")
