"""Each result's speed-up over its baseline, and whether it is too uncertain to use."""

import pandas as pd

from gridmark.analysis.visits import TIMES
from gridmark.base.intervals import Interval, independent_ratio

# Rows that agree in these may be ranked against each other.
CONTEST = ["system", "threads", "workload", "dtype"]
SPEEDUPS = ["baseline", "speedup", "speedup_low", "speedup_high", "paired"]
NOISE = ["noisy", "advice"]


def with_speedups(rows: pd.DataFrame, preferred: str | None) -> pd.DataFrame:
    """Add each row's speed-up over the baseline.

    Where the preferred baseline has no result, as on a GPU, the library with the most results takes its place.
    """
    rows = rows.drop(columns=SPEEDUPS, errors="ignore")
    ok = rows[(rows["status"] == "ok") & rows.get("is_current", True)]
    counts = ok.groupby([*CONTEST, "library"]).size().reset_index(name="count")
    counts["preferred"] = counts["library"] == preferred
    ranked = counts.sort_values(["preferred", "count"], ascending=False, kind="stable").drop_duplicates(CONTEST)
    rows = rows.merge(ranked[[*CONTEST, "library"]].rename(columns={"library": "baseline"}), on=CONTEST, how="left")

    same = ["system", "threads", "case_id", "baseline"]
    bases = ok.assign(baseline=ok["library"])[[*same, *TIMES]]
    baseline_times = rows[same].merge(bases, "left", same)
    speedup = independent_ratio(_interval_of(baseline_times), _interval_of(rows))
    low, high = (end.mask(rows["library"] == rows["baseline"], speedup.middle) for end in speedup[1:])
    return rows.assign(speedup=speedup.middle, speedup_low=low, speedup_high=high, paired=False)


def with_noise(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `noisy` to rows with speed-ups, and for those that are, `advice` on what to do."""
    is_wide = (rows["high_s"] / rows["median_s"]).fillna(rows["value_high"] / rows["value"]) > 1 + rows["precision"]
    noisy = is_wide | (rows["gpu_other_processes"] > 0) | (rows["disturbed"] & (rows["status"] == "ok"))
    return rows.assign(noisy=noisy, advice=pd.Series("raise `budget`", rows.index, "str").where(noisy))


def _interval_of(rows: pd.DataFrame) -> Interval:
    return Interval(*(rows[name] for name in TIMES))
