"""How well reruns agree. A run is an array with a value for each case, or an Interval of such arrays."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gridmark.base.intervals import Interval, independent_ratio


def differences(runs: Sequence[np.ndarray]) -> str:
    between = 100 * np.expm1(np.abs([np.log(first / second) for first, second in combinations(runs, 2)]))
    middle, high = np.nanquantile(between, [0.5, 0.9])
    return f"reruns differ by {middle:.1f}% (median) and {high:.1f}% (90th percentile)"


def agreement(runs: Sequence[Interval]) -> str:
    """An interval holds if that of the ratio between two runs includes 1."""
    ratios = [independent_ratio(first, second) for first, second in combinations(runs, 2)]
    low, high = (np.concatenate([getattr(ratio, end) for ratio in ratios]) for end in ["low", "high"])
    holds = ((low <= 1) & (high >= 1))[~np.isnan(low)].mean()
    width = np.nanmedian([run.high / run.middle - 1 for run in runs])
    return f"{differences([run.middle for run in runs])}; median half-width {width:.1%}; {holds:.1%} hold"
