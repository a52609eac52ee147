"""Which results lead their case."""

import numpy as np
import pandas as pd

from gridmark.analysis.pairs import case_pairs
from gridmark.base.units import cost_of

# However wide its interval, a result that took this many times as long as another shares no lead.
CLOSE = 1.15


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
    """Add `won` and `tied` to rows with costs. The columns in `case` identify a case."""
    return rows.assign(**leads_in(rows, case, case_pairs(rows, case)))


def leads_in(rows: pd.DataFrame, case: list[str], pairs: pd.DataFrame) -> dict[str, np.ndarray]:
    """A row has `won` if it alone has rivals and none clearly faster. Of several such, the close ones have `tied`."""
    leads = np.isin(np.arange(len(rows)), pairs[["first", "second"]])
    leads[pairs.loc[pairs["low"] > 1, "first"]] = leads[pairs.loc[pairs["high"] < 1, "second"]] = False
    cases = rows.groupby(case, dropna=False, sort=False).ngroup().to_numpy()
    is_tied = np.bincount(cases, leads)[cases] > 1
    is_close = np.ones(len(rows), bool)
    is_close[pairs.loc[pairs["ratio"] > CLOSE, "first"]] = False
    is_close[pairs.loc[pairs["ratio"] < 1 / CLOSE, "second"]] = False
    return {"won": leads & ~is_tied, "tied": leads & is_tied & is_close}
