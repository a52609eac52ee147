"""Speeds in each workload's unit, and means over the cases that all contenders share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gridmark.analysis.cases import workload_of


def unit_of(rows: pd.DataFrame) -> str:
    """The unit of speed for rows of one workload and dtype."""
    unit = workload_of(rows).unit
    if unit == "GFLOP/s" and rows["dtype"].iloc[0] == "int8":
        return "GOP/s"
    return "calls/s" if unit == "s" else unit


def work_column(rows: pd.DataFrame) -> str:
    """The column that measures the size of these rows' cases."""
    return "flops" if workload_of(rows).unit in ("GFLOP/s", "items/s") else "bytes"


def with_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the speed as `rate`, its interval as `low` and `high`, and the case's size as `work`."""
    work, unit = rows[work_column(rows)], unit_of(rows)
    per_call: pd.Series | float
    if unit == "items/s":
        per_call = rows["batch"].astype(float)
    elif unit == "calls/s":
        per_call = 1
    else:
        per_call = work / 1e9
    rate = per_call / rows["median_s"]
    ends = {"low": (per_call / rows["high_s"]).fillna(rate), "high": (per_call / rows["low_s"]).fillna(rate)}
    return rows.assign(work=work, rate=rate, **ends)


def shared(rows: pd.DataFrame, contender: Sequence[str], case: str = "case") -> pd.DataFrame:
    """The rows of the cases that every contender has."""
    names = rows.groupby(list(contender)).ngroup()
    return rows[names.groupby(rows[case]).transform("nunique") == names.nunique()]


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values.astype(float)).mean()))
