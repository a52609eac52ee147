"""Confidence intervals for times and ratios. Rounds lie along the last axis, in the order that they ran.

Everything is computed on logarithms, because noise is proportional to time.
"""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# The share of rounds trimmed at each end, so that a few disturbed rounds cannot widen an interval.
TRIMMED = 0.2
# A machine's speed drifts, so neighbouring rounds agree better than reruns would. Rounds are split into this many
# consecutive periods, and the variance between periods is added to the error. Longer periods catch slower drift.
PERIODS = 3
# Student's t for 95% at PERIODS - 1 degrees of freedom. As a constant, it saves most jobs 0.3 s of importing SciPy.
T_OF_PERIODS = 4.302652729749462


class Interval(NamedTuple):
    middle: Any
    low: Any
    high: Any


def time_interval(round_times: ArrayLike) -> Interval:
    """The median, with a 95% interval."""
    logs = np.log(np.asarray(round_times))
    periods = [np.median(period, axis=-1) for period in np.array_split(logs, PERIODS, axis=-1)]
    drift = np.var(periods, axis=0, ddof=1) / PERIODS
    # This term vanishes at one round per period, where `drift` already holds all the variance.
    scatter = _trimmed(logs)[1] * (1 - PERIODS / logs.shape[-1])
    return _around(np.median(logs, axis=-1), T_OF_PERIODS * np.sqrt(drift + scatter))


def mean_interval(values: ArrayLike) -> float:
    """The half-width of a mean's 95% interval, for runs that another tool has published."""
    if (count := np.size(values)) < 2:
        return np.nan
    return float(student_t(count - 1, 0.95) * np.std(np.asarray(values), ddof=1) / np.sqrt(count))


def paired_ratio(over: ArrayLike, under: ArrayLike, confidence: float) -> Interval:
    """The ratio of two times that were measured in alternation.

    Drift cancels within a round, so the rounds' ratios are independent.
    """
    middle, variance, freedom = _trimmed(np.log(np.asarray(over)) - np.log(np.asarray(under)))
    return _around(middle, student_t(freedom, confidence) * np.sqrt(variance))


def independent_ratio(over: Interval, under: Interval, confidence: float = 0.95) -> Interval:
    """The ratio of two times from separate runs, given their 95% intervals."""
    half_width = np.hypot(np.log(over.high / over.middle), np.log(under.high / under.middle))
    widening = NormalDist().inv_cdf((1 + confidence) / 2) / NormalDist().inv_cdf(0.975)
    return _around(np.log(over.middle / under.middle), half_width * widening)


def student_t(freedom: int, confidence: float) -> float:
    """The half-width of a two-sided interval, in standard errors."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + confidence) / 2))


def _trimmed(values: Array) -> tuple[Array, Array, int]:
    """The trimmed mean, its Tukey–McLaughlin variance, and the degrees of freedom."""
    ordered, rounds = np.sort(values, axis=-1), values.shape[-1]
    cut = int(TRIMMED * rounds)
    kept, count = ordered[..., cut : rounds - cut], rounds - 2 * cut
    winsorised = np.clip(ordered, kept[..., :1], kept[..., -1:])
    return kept.mean(axis=-1), winsorised.var(axis=-1) * rounds / (count * (count - 1)), count - 1


def _around(middle: Any, half_width: Any) -> Interval:
    return Interval(np.exp(middle), np.exp(middle - half_width), np.exp(middle + half_width))
