"""Which results lead their case."""

import pandas as pd

from gridmark.base.units import cost_of


def with_costs(rows: pd.DataFrame) -> pd.DataFrame:
    """Add `cost`, `cost_low` and `cost_high`, in which lower is always better.

    The cost is the time if there is one, and otherwise the reported value, inverted if higher is better. Without an
    interval, both ends equal the cost.
    """
    values = rows[["value", "value_low", "value_high"]].astype(float)
    costs = values.mask(rows["better"] == "higher", cost_of(values, "higher"), axis=0)
    cost, ends = rows["median_s"].fillna(costs["value"]), costs[["value_low", "value_high"]]
    low, high = rows["low_s"].fillna(ends.min(axis=1)), rows["high_s"].fillna(ends.max(axis=1))
    return rows.assign(cost=cost, cost_low=low.fillna(cost), cost_high=high.fillna(cost))


def with_leads(rows: pd.DataFrame, case: list[str]) -> pd.DataFrame:
    """Add `won` and `tied` to rows with costs. The columns in `case` identify a case.

    A row wins if its whole interval lies below all others of its case. Rows that overlap the lowest interval tie.
    """
    leads = rows["cost_low"] <= rows.groupby(case)["cost_high"].transform("min")
    is_tied = leads.groupby([rows[column] for column in case]).transform("sum") > 1
    return rows.assign(won=leads & ~is_tied, tied=leads & is_tied)
