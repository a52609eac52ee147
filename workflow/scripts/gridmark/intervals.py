"""From the times of rounds to one time and its 95% interval."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from gridmark.workloads.case import Array

TRIMMED = 0.2


class Interval(NamedTuple):
    middle: Array
    low: Array
    high: Array


def interval(round_times: ArrayLike) -> Interval:
    """Along the last axis: the trimmed mean of the logarithms, with Tukey and McLaughlin's interval."""
    logs = np.sort(np.log(round_times), axis=-1)
    rounds = logs.shape[-1]
    cut = int(TRIMMED * rounds)
    kept = logs[..., cut : rounds - cut]
    count = rounds - 2 * cut
    winsorised = np.clip(logs, kept[..., :1], kept[..., -1:])
    variance = winsorised.var(axis=-1) * rounds / (count * (count - 1))
    middle, half_width = kept.mean(axis=-1), stdtrit(count - 1, 0.975) * np.sqrt(variance)
    return Interval(np.exp(middle), np.exp(middle - half_width), np.exp(middle + half_width))
