"""Every two results of a case, compared. Winners, ties, rankings and headlines are all made from these pairs."""

import numpy as np
import pandas as pd

from gridmark.analysis.ratios import PAIRING, time_ratios
from gridmark.analysis.visits import ADJUSTED

COMPARED = ["id", "key", "library", "cost", "cost_low", "cost_high", *ADJUSTED, *PAIRING]


def case_pairs(rows: pd.DataFrame, case: list[str]) -> pd.DataFrame:
    """A row for every two rows with costs that agree in the columns `case`.

    `first` and `second` are their positions in `rows`. The other columns are those of `time_ratios`.
    """
    cases = rows.groupby(case, dropna=False, sort=False).ngroup().to_numpy()
    order = np.argsort(cases, kind="stable")
    later = np.cumsum(np.bincount(cases))[cases[order]] - np.arange(len(rows)) - 1  # rows after it in its case
    first = np.repeat(np.arange(len(rows)), later)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
    return compared(rows, order[first], order[second])


def compared(rows: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
    """The pairs of the rows in these positions. `has_interval` is false if either is a bare published value."""
    rows = rows.filter(COMPARED)
    ratios = time_ratios(*(rows.take(side).reset_index(drop=True) for side in (first, second)))
    has_interval = (rows["cost_low"] < rows["cost_high"]).to_numpy()
    return ratios.assign(first=first, second=second, has_interval=has_interval[first] & has_interval[second])


def both_ways(pairs: pd.DataFrame) -> pd.DataFrame:
    """These pairs, and each again with its sides swapped."""
    swapped = pairs.assign(first=pairs["second"], second=pairs["first"], ratio=1 / pairs["ratio"])
    return pd.concat([pairs, swapped.assign(low=1 / pairs["high"], high=1 / pairs["low"])], ignore_index=True)
