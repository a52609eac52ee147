"""The page's two largest blocks, as lists of little-endian numbers that follow one another."""

import numpy as np
import pandas as pd

from gridmark.analysis.pairs import case_pairs
from gridmark.base.intervals import Interval, independent_ratio

# A sample is stored as the 16-bit integer SAMPLE_STEPS × log(sample / median).
SAMPLE_STEPS = 4000


def stored_ratios(rows: pd.DataFrame) -> bytes:
    """The ratios between a system's results of one case, except those that the script can get from their intervals.

    The lists: where each row's pairs start; each pair's other, later row; the logarithms of the ratios, of their low
    ends and of their high ends; and whether each is paired.
    """
    ranked = rows[(rows["status"] == "ok") & (rows["cost"] > 0)]
    pairs = case_pairs(ranked, ["system", "case_id"])
    costs = ranked[["cost", "cost_low", "cost_high"]].to_numpy(float)
    plain = independent_ratio(Interval(*costs[pairs["first"]].T), Interval(*costs[pairs["second"]].T))
    is_plain = np.isclose(pairs[["ratio", "low", "high"]], np.column_stack(plain), rtol=1e-9, atol=0).all(axis=1)
    pairs = pairs[pairs["paired"] | ~is_plain].sort_values(["first", "second"])
    first, second = (ranked.index[pairs[side]].to_numpy() for side in ["first", "second"])
    values = np.concatenate([*(np.log(pairs[end]) for end in ["ratio", "low", "high"]), pairs["paired"]])
    return _integers(_starts(first, len(rows)), second) + values.astype("<f4").tobytes()


def packed_samples(rows: pd.DataFrame, samples: pd.DataFrame) -> bytes:
    """The lists: where each row's rounds start; where each round's samples start; its calls in a loop; the samples."""
    timed = rows[rows["median_s"].notna()]
    ordered = samples.assign(row=samples["id"].map(pd.Series(timed.index, timed["id"])).astype(float))
    ordered = ordered.dropna(subset="row").sort_values(["row", "round"], kind="stable")
    row = ordered["row"].to_numpy(int)
    steps = np.log(ordered["seconds"].to_numpy() / rows["median_s"].to_numpy()[row]) * SAMPLE_STEPS
    firsts = np.flatnonzero(~ordered.duplicated(["row", "round"]))
    lists = _starts(row[firsts], len(rows)), np.append(firsts, len(row)), ordered["calls"].to_numpy()[firsts]
    packed: bytes = steps.clip(-32767, 32767).round().astype("<i2").tobytes()
    return _integers(*lists) + packed


def _starts(owners: np.ndarray, count: int) -> np.ndarray:
    """Where each of `count` owners starts in a sorted list of them, and then the list's end."""
    return np.searchsorted(owners, np.arange(count + 1))


def _integers(*lists: np.ndarray) -> bytes:
    return np.concatenate(lists).astype("<i4").tobytes()
