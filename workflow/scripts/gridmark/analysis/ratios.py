"""How many times as long one result takes as another. Every comparison of two rows goes through here."""

import numpy as np
import pandas as pd

from gridmark.analysis.visits import ADJUSTED, RELATIVE, ROUNDS
from gridmark.base.intervals import FEWEST_PAIRS, Interval, Rounds, independent_ratio, repeatable_ratio

# The columns of the history that say how a row can be compared with others.
PAIRING = [*ROUNDS, "baseline_key", *RELATIVE, "reference_state"]


def time_ratios(over: pd.DataFrame, under: pd.DataFrame) -> pd.DataFrame:
    """The cost of each row of `over` divided by that of the row of `under` in the same position.

    Both need the columns of `with_costs`, `ADJUSTED` and `PAIRING`. The result has `over`'s index, and the columns
    `ratio`, `low` and `high` (its 95% interval), and `paired`: whether it comes from rounds in which libraries took
    turns. Each way of comparing below replaces the one before it, where it is possible.
    """

    def ratio_of(columns: list[str]) -> np.ndarray:
        first, second = (Interval(*rows[columns].to_numpy(float).T) for rows in (over, under))
        return np.column_stack(independent_ratio(first, second))

    def agree(column: str) -> np.ndarray:
        first, second = (rows[column].astype("str").reset_index(drop=True) for rows in (over, under))
        return np.asarray(first == second)

    ratios, paired = ratio_of(["cost", "cost_low", "cost_high"]), np.zeros(len(over), bool)
    for better, is_possible, is_paired in [
        (ratio_of(ADJUSTED), agree("reference_state"), False),
        (ratio_of(RELATIVE), agree("baseline_key"), True),
        (_in_shared_rounds(over, under), True, True),
    ]:
        chosen = is_possible & ~np.isnan(better).any(axis=1)
        ratios[chosen], paired[chosen] = better[chosen], is_paired
    return pd.DataFrame(ratios, over.index, ["ratio", "low", "high"]).assign(paired=paired)


def _in_shared_rounds(over: pd.DataFrame, under: pd.DataFrame) -> np.ndarray:
    """A ratio and its interval for each pair of rows. NaN where they have too few rounds in common."""
    shared = _rounds_of(over).merge(_rounds_of(under), on=["pair", "round_ids"], suffixes=("", "_under"))
    values = shared[["round_s", "round_doubts", "round_s_under", "round_doubts_under"]].to_numpy().T
    counts, ratios = np.bincount(shared["pair"], minlength=len(over)), np.full((len(over), 3), np.nan)
    for count in np.unique(counts[counts >= FEWEST_PAIRS]):
        alike = values[:, (np.cumsum(counts) - counts)[counts == count, None] + np.arange(count)]
        ratios[counts == count] = np.column_stack(repeatable_ratio(Rounds(*alike[:2]), Rounds(*alike[2:])))
    return ratios


def _rounds_of(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each round of each of these rows, whose position is `pair`."""
    (pairs,) = np.nonzero(rows["round_ids"].notna().to_numpy())
    cells = {name: rows[name].to_numpy()[pairs] for name in ROUNDS}
    rounds = {name: np.concatenate([np.empty(0, int), *lists]) for name, lists in cells.items()}
    return pd.DataFrame({"pair": np.repeat(pairs, list(map(len, cells["round_ids"]))), **rounds})
