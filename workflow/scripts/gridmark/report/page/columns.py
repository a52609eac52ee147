"""The history as the page's script reads it. Whatever is known of a single row is decided here, not in the browser."""

from typing import Any

import numpy as np
import pandas as pd

from gridmark.analysis.contests import has_mixed_units, subject_of
from gridmark.analysis.leads import with_costs
from gridmark.analysis.shortfalls import case_names, outcomes
from gridmark.analysis.speeds import unit_of, with_rates
from gridmark.analysis.visits import ADJUSTED, TIMES
from gridmark.report.page.commands import COMMAND_PARTS, with_commands
from gridmark.worker.record import METRICS
from gridmark.workloads import workload_named

TEXTS = [
    *["id", "key", "place", "system", "library", "contender", "baseline", "workload", "dtype", "case", "case_id"],
    *["title", "work", "subject", "status", "outcome", "reason", "advice", "fallback", "version", "kernel", "driver"],
    *["build", "source", "unit", "better", "rate_unit", "stopped", "provenance", "measured_at", "runs", *COMMAND_PARTS],
]
# The further figures in a result's details, with their labels. The script takes each unit from the end of the name.
DETAILS = {
    **{"gflops": "GFLOP/s", "gbps": "GB/s", "items_per_s": "Items per second"},
    **{"p50_s": "Median call", "p90_s": "90th percentile", "p99_s": "99th percentile"},
    **{"compile_s": "Compilation", "transfer_s": "Transfers"},
    **{name: metric.label for name, metric in METRICS.items() if metric.label and metric.over_rounds},
    "error": "Error",
}
DETAILS.pop("device_s", None)  # it stands beside the time
NUMBERS = [
    *[*TIMES, *ADJUSTED, "device_s", "value", "value_low", "value_high", "cost", "cost_low", "cost_high", "rate"],
    *["rounds", "method", "noisy", "is_current", "has_times", "is_scored", *DETAILS],
]


def with_page_columns(history: pd.DataFrame) -> pd.DataFrame:
    rows = with_commands(with_costs(history.reset_index(drop=True))).fillna({"dtype": ""})
    works = [_of_work(alike) for _, alike in rows.groupby(["workload", "dtype"], sort=False)]
    return rows.join(pd.concat(works)).assign(
        work=rows["workload"] + " " + rows["dtype"],
        title=case_names(rows).mask(rows["dtype"] == "", rows["case"]),
        outcome=outcomes(rows),
        measured_at=rows["measured_at"].dt.strftime("%Y-%m-%d %H:%M:%S UTC"),
        runs=rows["runs"].map(lambda runs: ", ".join(f"{run:g}" for run in runs), na_action="ignore"),
    )


def columns_of(rows: pd.DataFrame) -> dict[str, Any]:
    """A text column is its distinct values, and each row's position among them. A column of no numbers is empty."""
    texts = {name: pd.factorize(rows[name].astype(object).fillna("")) for name in TEXTS}
    numbers = rows.reindex(columns=NUMBERS).astype(float)
    return {
        "count": len(rows),
        "texts": {name: [codes.tolist(), values.tolist()] for name, (codes, values) in texts.items()},
        "numbers": {name: _shortened(numbers[name].to_numpy()) for name in NUMBERS},
    }


def _of_work(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns that follow from the workload and dtype, which these rows share."""
    workload, dtype = rows[["workload", "dtype"]].iloc[0]
    columns: dict[str, Any] = {"subject": subject_of(workload, dtype), "rate_unit": "", "has_times": 0, "is_scored": 0}
    if not has_mixed_units(workload):
        columns |= {"has_times": 1, "is_scored": int(workload_named(workload).is_scored)}
        columns |= {"rate": with_rates(rows)["rate"], "rate_unit": unit_of(rows)}
    return pd.DataFrame(columns, rows.index)


def _shortened(values: np.ndarray) -> list[float | None]:
    is_known = np.isfinite(values)
    pairs = zip(values.tolist(), is_known.tolist(), strict=True) if is_known.any() else []
    return [float(f"{value:.8g}") if known else None for value, known in pairs]
