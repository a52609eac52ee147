"""Confidence intervals for times and ratios. Rounds lie along the last axis, in the order that they ran.

Everything is computed on logarithms, because noise is proportional to time.
"""

from functools import cache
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
# A paired ratio needs this many rounds in common.
FEWEST_PAIRS = 3
# The standard deviation between undisturbed rounds. A round with as much doubt as this counts half.
CALM_SPREAD = 0.025
# The share of rounds that a weighted mean draws in towards the others, and the steps in which it finds them.
DRAWN_IN, STEPS = 0.25, 8
# Half-widths of what differs between runs: in any case, and as a share of the rounds' doubt.
RUN_SPREAD, SHARED_DOUBT = 0.013, 0.6


class Interval(NamedTuple):
    middle: Any
    low: Any
    high: Any


class Rounds(NamedTuple):
    times: Array
    doubts: Array  # the standard deviation that disturbances may have added to each time's logarithm

    @classmethod
    def undisturbed(cls, times: ArrayLike) -> "Rounds":
        return cls(np.asarray(times), np.zeros(np.shape(times)))


def time_interval(round_times: ArrayLike) -> Interval:
    """The median, with a 95% interval."""
    logs = np.log(np.asarray(round_times))
    periods = [np.median(period, axis=-1) for period in np.array_split(logs, PERIODS, axis=-1)]
    drift = np.var(periods, axis=0, ddof=1) / PERIODS
    # This term vanishes at one round per period, where `drift` already holds all the variance.
    scatter = _trimmed_variance(logs) * (1 - PERIODS / logs.shape[-1])
    return _around(np.median(logs, axis=-1), student_t(PERIODS - 1, 0.95) * np.sqrt(drift + scatter))


def weighted_median(rounds: Rounds) -> Array:
    """Doubtful rounds count less. With equal doubts, it is the plain median."""
    return np.asarray(np.exp(_weighted_median(np.log(rounds.times), weights_of(rounds.doubts))))


def median_interval(rounds: Rounds, adjusted: Array) -> Interval:
    """The weighted median, with a 95% interval that allows for a rerun to find the machine in another state."""
    logs = np.log(rounds.times)
    adjustment = np.sqrt(np.average((logs - np.log(adjusted)) ** 2, -1, weights_of(rounds.doubts)))
    parts = [_weighted(logs, rounds.doubts, 0.95)[1], _between_runs(rounds.doubts), adjustment]
    return _around(np.log(weighted_median(rounds)), np.linalg.norm(parts, axis=0))


def mean_interval(values: ArrayLike) -> float:
    """The half-width of a mean's 95% interval, for runs that another tool has published."""
    if (count := np.size(values)) < 2:
        return np.nan
    return float(student_t(count - 1, 0.95) * np.std(np.asarray(values), ddof=1) / np.sqrt(count))


def adjusted_interval(rounds: Rounds) -> Interval:
    """A time in the reference state, with a 95% interval that also allows for what differs between runs."""
    middle, half_width = _weighted(np.log(rounds.times), rounds.doubts, 0.95)
    return _around(middle, np.hypot(half_width, _between_runs(rounds.doubts)))


def paired_ratio(over: Rounds, under: Rounds, confidence: float) -> Interval:
    """The ratio of two times that were measured in alternation, as it was during that run.

    Drift cancels within a round, so the rounds' ratios are independent.
    """
    return _around(*_weighted(np.log(over.times / under.times), np.hypot(over.doubts, under.doubts), confidence))


def repeatable_ratio(over: Rounds, under: Rounds) -> Interval:
    """The paired ratio, with a 95% interval that also allows for what differs between runs."""
    middle, _, high = paired_ratio(over, under, 0.95)
    return _around(np.log(middle), np.hypot(np.log(high / middle), _between_runs(np.hypot(over.doubts, under.doubts))))


def independent_ratio(over: Interval, under: Interval, confidence: float = 0.95) -> Interval:
    """The ratio of two times from separate runs, given their 95% intervals."""
    half_width = np.hypot(np.log(over.high / over.middle), np.log(under.high / under.middle))
    widening = NormalDist().inv_cdf((1 + confidence) / 2) / NormalDist().inv_cdf(0.975)
    return _around(np.log(over.middle / under.middle), half_width * widening)


@cache
def student_t(freedom: int, confidence: float) -> float:
    """The half-width of a two-sided interval, in standard errors. Importing SciPy for it would cost each job 0.3 s."""
    edges = np.linspace(0, np.pi / 2, 20_001)  # of the angle whose tangent is t / √freedom
    mass = np.cumsum(np.r_[0, np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1)])
    return float(np.sqrt(freedom) * np.tan(np.interp(confidence * mass[-1], mass, edges)))


def weights_of(doubts: Array) -> Array:
    return np.asarray(1 / (CALM_SPREAD**2 + doubts**2))


def _weighted(logs: Array, doubts: Array, confidence: float) -> tuple[Array, Array]:
    """Huber's weighted mean, with the furthest rounds drawn in, and the half-width of its interval."""
    count, weights = logs.shape[-1], weights_of(doubts)
    kept, middle = count - int(DRAWN_IN * count), _weighted_median(logs, weights)[..., None]
    for _ in range(STEPS):
        distances = abs(logs - middle) * np.sqrt(weights) + 1e-12
        limit = np.sort(distances, axis=-1)[..., kept - 1, None]
        middle = np.average(logs, -1, weights * np.minimum(1, limit / distances), keepdims=True)
    squares, total = np.minimum(distances, limit) ** 2, weights.sum(axis=-1)
    # The first holds if the doubts are right, and the second if they are not but many rounds count.
    variance = np.maximum(squares.sum(axis=-1) / total, count * (weights * squares).sum(axis=-1) / total**2)
    return middle[..., 0], student_t(kept - 1, confidence) * np.sqrt(variance / (count - 1)) * count / kept


def _weighted_median(values: Array, weights: Array) -> Array:
    order = np.argsort(values, axis=-1)
    values, weights = np.take_along_axis(values, order, -1), np.take_along_axis(weights, order, -1)
    positions = (np.cumsum(weights, axis=-1) - weights / 2) / weights.sum(axis=-1, keepdims=True)
    passed = ((0.5 - positions[..., :-1]) / np.diff(positions)).clip(0, 1)  # of each step from one value to the next
    return np.asarray(values[..., 0] + (passed * np.diff(values)).sum(axis=-1))


def _between_runs(doubts: Array) -> Array:
    """The half-width of what more rounds cannot average away. It grows if even the best rounds were doubtful."""
    return np.asarray(np.hypot(RUN_SPREAD, SHARED_DOUBT * np.average(doubts, -1, weights_of(doubts))))


def _trimmed_variance(values: Array) -> Array:
    """Tukey and McLaughlin's variance of the trimmed mean."""
    ordered, rounds = np.sort(values, axis=-1), values.shape[-1]
    cut = int(TRIMMED * rounds)
    kept, count = ordered[..., cut : rounds - cut], rounds - 2 * cut
    return np.asarray(np.clip(ordered, kept[..., :1], kept[..., -1:]).var(axis=-1) * rounds / (count * (count - 1)))


def _around(middle: Any, half_width: Any) -> Interval:
    return Interval(np.exp(middle), np.exp(middle - half_width), np.exp(middle + half_width))
