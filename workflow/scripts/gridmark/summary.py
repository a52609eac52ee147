"""From raw samples to one row for each case, system and library."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gridmark.intervals import interval
from gridmark.plan import SUMMARY_DIGEST_KEY, Plan

# Rows that agree in these may be ranked against each other.
CONTEST = ["system", "threads", "workload", "dtype"]
TIMES = ["median_s", "low_s", "high_s"]
FIRST_COLUMNS = ["system", "device", "library", "version", "workload", "case", "dtype", "phase", "threads"]
LAST_COLUMNS = [
    *["status", "reason", *TIMES, "gflops", "baseline", "speedup", "speedup_low", "speedup_high"],
    *["error", "rounds", "stopped", "flops", "hardware", "kernel", "driver", "build"],
    *["cpu", "memory_gib", "os", "governor", "gridmark", "measured_at", "key"],
]


def summarise(plan: Plan) -> pd.DataFrame:
    entries = plan.summary_entries()
    stored = plan.store.read(entries)
    rows = stored.drop_columns(["visits", "parameters"]).to_pandas()
    rows["device"] = rows["id"].map({entry.id: entry.device for entry in entries})
    rows["rounds"] = pc.list_value_length(stored["visits"]).to_numpy()
    rows[TIMES] = _times(stored["visits"].combine_chunks(), (rows["status"] == "ok").to_numpy())
    rows["gflops"] = rows["flops"] / rows["median_s"] / 1e9

    records = ({"case_id": case.id, "case": case.label, "phase": "forward"} | case.record for case in plan.study.cases)
    cases = pd.DataFrame(records).convert_dtypes(convert_string=False).rename_axis("position").reset_index()
    rows = rows.merge(cases, on="case_id").merge(_provenance(rows["provenance"]), on="provenance")
    rows = rows.sort_values(["system", "threads", "position", "library"], ignore_index=True)
    rows = _with_speedups(rows, plan.study.baseline)
    parameters = [name for name in cases if name not in [*FIRST_COLUMNS, "case_id", "position"]]
    return pd.DataFrame(rows[[*FIRST_COLUMNS, *parameters, *LAST_COLUMNS]])


def write_summary(plan: Plan, parquet: Path, csv: Path) -> None:
    rows = summarise(plan)
    table = pa.Table.from_pandas(rows, preserve_index=False)
    metadata = table.schema.metadata | {SUMMARY_DIGEST_KEY: plan.summary_digest()}
    pq.write_table(table.replace_schema_metadata(metadata), parquet)
    # A spreadsheet would run a cell that starts like a formula.
    for name in rows.select_dtypes("str"):
        rows[name] = rows[name].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    rows.to_csv(csv, index=False)


def _times(visits: pa.ListArray, is_ok: np.ndarray) -> np.ndarray:
    """Each row's time and interval, from the median sample of each of its visits."""
    samples = visits.flatten().field("samples_s")
    visit_of_sample = pc.list_parent_indices(samples).to_numpy()
    round_times = pd.Series(samples.flatten().to_numpy()).groupby(visit_of_sample).median().to_numpy()
    rounds = pc.list_value_length(visits).to_numpy()
    first_visit = np.cumsum(rounds) - rounds
    times = np.full((len(visits), len(TIMES)), np.nan)
    for count in np.unique(rounds[is_ok]):
        alike = is_ok & (rounds == count)
        times[alike] = np.column_stack(interval(round_times[first_visit[alike, None] + np.arange(count)]))
    return times


def _provenance(texts: pd.Series) -> pd.DataFrame:
    records = ({"provenance": text, **(facts := json.loads(text)), **facts["hardware"]} for text in texts.unique())
    columns = {"provenance": "str", "cpu": "str", "memory_gib": "float", "os": "str", "governor": "str", "gridmark": "str"}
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
    rows["speedup"] = base["median_s"] / rows["median_s"]
    # The two times are independent, so their relative half-widths add in quadrature.
    spread = np.hypot(np.log(base["high_s"] / base["median_s"]), np.log(rows["high_s"] / rows["median_s"]))
    factor = np.exp(spread * (rows["library"] != rows["baseline"]))
    return rows.assign(speedup_low=rows["speedup"] / factor, speedup_high=rows["speedup"] * factor)
