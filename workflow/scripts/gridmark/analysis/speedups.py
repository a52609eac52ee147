"""Each result's speed-up over its baseline, and whether it is too uncertain to use."""

import numpy as np
import pandas as pd

from gridmark.analysis.leads import with_costs
from gridmark.analysis.pairs import compared
from gridmark.workloads import WORKLOADS

# Rows that agree in these may be ranked against each other.
CONTEST = ["system", "threads", "workload", "dtype"]
SPEEDUPS = ["baseline", "speedup", "speedup_low", "speedup_high", "paired"]
NOISE = ["noisy", "advice"]
# With fewer rounds than this, Student's t alone widens an interval by over a quarter.
FEW_ROUNDS = 6


def with_speedups(rows: pd.DataFrame, preferred: str | None) -> pd.DataFrame:
    """Add each row's speed-up over the baseline's result by the same method.

    Where the preferred baseline has no result, as on a GPU, the workload's usual one takes its place, or else the
    library that the others were timed beside, or the one with the most results.
    """
    rows = rows.drop(columns=SPEEDUPS, errors="ignore").reset_index(drop=True)
    is_ok = (rows["status"] == "ok") & rows.get("is_current", True)
    ok = rows[is_ok].assign(count=1, beside=rows["key"].isin(rows["baseline_key"].dropna()))
    counts = ok.groupby([*CONTEST, "library"], as_index=False)[["beside", "count"]].sum()
    usual = counts["workload"].map({name: workload.baseline for name, workload in WORKLOADS.items()})
    counts = counts.assign(preferred=counts["library"] == preferred, usual=counts["library"] == usual)
    ranked = counts.sort_values(
        ["preferred", "usual", "beside", "count"], ascending=False, kind="stable"
    ).drop_duplicates(CONTEST)
    rows = rows.merge(ranked[[*CONTEST, "library"]].rename(columns={"library": "baseline"}), on=CONTEST, how="left")

    same = ["system", "threads", "case_id", "method", "baseline"]
    timed = rows.loc[rows["median_s"].notna(), [*same, "library"]].reset_index(names="row")
    bases = timed[is_ok[timed["row"]].to_numpy() & (timed["library"] == timed["baseline"])].drop_duplicates(same)
    matches = timed.merge(bases, on=same, suffixes=("", "_of_baseline"))
    base, own = matches["row_of_baseline"].to_numpy(), matches["row"].to_numpy()
    ratios = compared(with_costs(rows), base, own).set_index(own)
    ratios.loc[base == own, ["ratio", "low", "high"]] = 1
    paired = rows.index.isin(ratios.index[ratios["paired"]])
    return rows.assign(speedup=ratios["ratio"], speedup_low=ratios["low"], speedup_high=ratios["high"], paired=paired)


def with_noise(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `noisy` to rows with speed-ups, and for those that are, `advice` on what to do.

    A row is judged by its speed-up, if that comes from pairs, and otherwise by its time.
    """
    has_pairs = rows["paired"] & (rows["speedup_high"] > rows["speedup"])
    width = (rows["speedup_high"] / rows["speedup"]).where(has_pairs)
    for high, middle in [("adjusted_high_s", "adjusted_s"), ("high_s", "median_s"), ("value_high", "value")]:
        width = width.fillna(rows[high] / rows[middle])
    is_wide, is_ok = width > 1 + rows["precision"], rows["status"] == "ok"
    causes = {
        "other processes used the GPU: stop them, and run with `remeasure=all`": rows["gpu_other_processes"] > 0,
        "other work used the CPUs: stop it, and run with `remeasure=failed`": rows["disturbed"] & is_ok,
        "too few rounds fitted the budget: raise `budget`": is_wide & (rows["rounds"] < FEW_ROUNDS),
        "cores were shared with other work: raise `budget`, or use dedicated cores": is_wide & (rows["calm"] < 0.5),
        "its time varies between rounds: raise `budget`": is_wide,
    }
    advice = np.select([cause.fillna(False).to_numpy(bool) for cause in causes.values()], list(causes), "")
    return rows.assign(noisy=advice != "", advice=pd.Series(advice, rows.index, "str").where(advice != ""))
