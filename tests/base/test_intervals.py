"""Coverage on simulated rounds whose true time is 1."""

import numpy as np
import pytest
from scipy.special import stdtrit

from gridmark.base.intervals import Rounds, independent_ratio, paired_ratio, student_t, time_interval, weighted_median

RUNS = 4000


def coverage(interval, value=1):
    return np.mean((interval.low <= value) & (value <= interval.high))


def drifting(rng, rounds):
    steps = rng.normal(0, 0.02, (RUNS, rounds + 50))
    for i in range(1, steps.shape[1]):
        steps[:, i] += 0.7 * steps[:, i - 1]
    return np.exp(steps[:, 50:])


@pytest.mark.parametrize("rounds", [3, 5, 12, 20])
def test_the_interval_holds_the_true_time(rounds):
    assert coverage(time_interval(np.random.default_rng(1).lognormal(0, 0.05, (RUNS, rounds)))) > 0.93


def test_it_holds_when_the_machine_drifts():
    rng = np.random.default_rng(2)
    first, second = (time_interval(drifting(rng, 20)) for _ in range(2))
    assert coverage(first) > 0.93 and coverage(independent_ratio(first, second)) > 0.95


def test_a_few_disturbed_rounds_change_little():
    times = np.random.default_rng(3).lognormal(0, 0.01, 20)
    times[[2, 11]] *= 30
    assert 0.97 < time_interval(times).low < time_interval(times).high < 1.03


@pytest.mark.parametrize("rounds", [3, 6, 20])
def test_pairing_cancels_drift(rounds):
    rng = np.random.default_rng(4)
    machine = drifting(rng, rounds) ** 10
    old, new = (machine * rng.lognormal(0, 0.01, machine.shape) for _ in range(2))
    ratio = paired_ratio(Rounds.undisturbed(1.1 * new), Rounds.undisturbed(old), 0.95)
    assert 0.93 < coverage(ratio, 1.1) < 0.98 and np.median(ratio.high / ratio.middle) < 1.04


@pytest.mark.parametrize("rounds", [6, 20])
def test_doubtful_rounds_count_less_and_the_interval_still_holds(rounds):
    rng = np.random.default_rng(5)
    doubts = np.where(np.arange(rounds) % 2, 0.3, 0) * np.ones((RUNS, 1))
    times = rng.lognormal(0, np.hypot(0.025, doubts))
    weighted = paired_ratio(Rounds(times, doubts), Rounds.undisturbed(np.ones_like(times)), 0.95)
    assert coverage(weighted) > 0.93 and np.median(weighted.high) < np.median(time_interval(times).high) ** 0.5


@pytest.mark.parametrize("rounds", [1, 2, 3, 8])
def test_the_weighted_median_of_equal_rounds_is_the_median(rounds):
    times = np.random.default_rng(6).lognormal(0, 1, (10, rounds))
    assert weighted_median(Rounds.undisturbed(times)) == pytest.approx(np.exp(np.median(np.log(times), axis=-1)))


@pytest.mark.parametrize("freedom", [1, 2, 5, 30, 500])
@pytest.mark.parametrize("confidence", [0.9, 0.95, 0.999])
def test_students_t_is_scipys(freedom, confidence):
    assert student_t(freedom, confidence) == pytest.approx(stdtrit(freedom, (1 + confidence) / 2), rel=1e-4)
