"""How many times as long one result takes as another. Every comparison of two rows goes through here."""

import pandas as pd

from gridmark.base.intervals import Interval, independent_ratio

# The columns of the history that say which rounds a row shares with others. Each cell of the first two is a list.
PAIRING = ["round_ids", "round_s", "relative_to", "relative", "relative_low", "relative_high"]


def time_ratios(over: pd.DataFrame, under: pd.DataFrame) -> pd.DataFrame:
    """The cost of each row of `over` divided by that of the row of `under` in the same position.

    Both need the columns of `with_costs` and `PAIRING`. The result has `over`'s index, and the columns `ratio`, `low`
    and `high` (its 95% interval), and `paired`: whether it comes from rounds in which the two took turns.
    """
    first, second = (Interval(*rows[["cost", "cost_low", "cost_high"]].to_numpy(float).T) for rows in (over, under))
    ratio = independent_ratio(first, second)
    return pd.DataFrame({"ratio": ratio.middle, "low": ratio.low, "high": ratio.high, "paired": False}, over.index)
