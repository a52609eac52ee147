"""A workload's speed in the unit that people read it in, and means over the cases that all contenders share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gridmark.workloads import WORKLOADS


def unit_of(rows: pd.DataFrame) -> str:
    """Of rows of one workload and dtype."""
    first = rows.iloc[0]
    unit = WORKLOADS[first["workload"]].unit
    return "GOP/s" if first["dtype"] == "int8" and unit == "GFLOP/s" else "calls/s" if unit == "s" else unit


def work_column(rows: pd.DataFrame) -> str:
    """The one that tells how large a case is."""
    return "flops" if WORKLOADS[rows["workload"].iloc[0]].unit in ("GFLOP/s", "items/s") else "bytes"


def with_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `rate`, `low` and `high`, and `work`."""
    work, unit = rows[work_column(rows)], unit_of(rows)
    done = rows["batch"].astype(float) if unit == "items/s" else 1 if unit == "calls/s" else work / 1e9
    rate = done / rows["median_s"]
    ends = {"low": (done / rows["high_s"]).fillna(rate), "high": (done / rows["low_s"]).fillna(rate)}
    return rows.assign(work=work, rate=rate, **ends)


def shared(rows: pd.DataFrame, contender: Sequence[str], case: str = "case") -> pd.DataFrame:
    """The rows of the cases that every contender has."""
    names = rows.groupby(list(contender)).ngroup()
    return rows[names.groupby(rows[case]).transform("nunique") == names.nunique()]


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values.astype(float)).mean()))
