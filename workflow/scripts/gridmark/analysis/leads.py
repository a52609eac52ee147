"""Which results lead their case."""

import pandas as pd

from gridmark.base.units import cost_of


def with_costs(rows: pd.DataFrame) -> pd.DataFrame:
    """A time, or for another tool's test whatever is better when lower. A value with no interval is its own."""
    values = rows[["value", "value_low", "value_high"]].astype(float)
    costs = values.mask(rows["better"] == "higher", cost_of(values, "higher"), axis=0)
    cost, ends = rows["median_s"].fillna(costs["value"]), costs[["value_low", "value_high"]]
    low, high = rows["low_s"].fillna(ends.min(axis=1)), rows["high_s"].fillna(ends.max(axis=1))
    return rows.assign(cost=cost, cost_low=low.fillna(cost), cost_high=high.fillna(cost))


def with_leads(rows: pd.DataFrame, case: list[str]) -> pd.DataFrame:
    """To rows with costs: `won` if a whole interval lies below all others of its case, `tied` if the lowest overlap."""
    leads = rows["cost_low"] <= rows.groupby(case)["cost_high"].transform("min")
    is_tied = leads.groupby([rows[each] for each in case]).transform("sum") > 1
    return rows.assign(won=leads & ~is_tied, tied=leads & is_tied)
