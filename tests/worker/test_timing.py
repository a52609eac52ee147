"""On a fake clock, which only the fake calls advance."""

import random
from statistics import median

import pytest

from gridmark.worker import timing
from gridmark.worker.timing import Timer


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        now = 0.0

        def spend(self, seconds):
            self.now += seconds

    clock = Clock()
    monkeypatch.setattr(timing, "perf_counter", lambda: clock.now)
    return clock


def timer_of(call, wait=None, **options):
    return Timer(call, wait, lambda: None, **options)


@pytest.mark.parametrize("call_s", [1e-6, 3e-5, 2e-3, 0.2])
def test_samples_are_long_enough_for_the_clock_and_give_the_time_per_call(clock, call_s):
    timer = timer_of(lambda: clock.spend(call_s))
    warm = timer.warm_up([timer.time()], 0.003)
    calls = timer.calls_per_sample(warm.call_s)
    assert warm.settled_s == 0 and calls * call_s >= 0.999 * timing.SAMPLE_S
    assert median(timer.sample(calls)) == pytest.approx(call_s)


@pytest.mark.parametrize(
    ("slowness", "lasts_s"),
    [(lambda t: 1 + max(0, 1 - t / 0.6), 0.6), (lambda t: 3 if t < 0.065 else 1, 0.065)],
    ids=["a long ramp", "a late step"],
)
def test_warm_up_outlasts_drift(clock, slowness, lasts_s):
    timer = timer_of(lambda: clock.spend(1e-4 * slowness(clock.now)))
    warm = timer.warm_up([timer.time()], 0.08)
    assert warm.call_s == pytest.approx(1e-4)
    assert 0.8 * lasts_s <= warm.settled_s <= 1.5 * lasts_s


def test_warm_up_ends_for_noise_and_for_endless_drift(clock):
    rng = random.Random(1)
    timer = timer_of(lambda: clock.spend(1e-4 * rng.uniform(0.8, 1.2)))
    timer.warm_up([timer.time()], 0.08)
    assert clock.now < 0.2
    timer = timer_of(lambda: clock.spend(1e-2 / (1 + clock.now)))
    timer.warm_up([timer.time()], 0.08)
    assert clock.now < 2.5 * timing.LONGEST_WARM_UP_S


def test_latency_waits_after_each_call_and_throughput_once(clock):
    call, wait = lambda: clock.spend(1), lambda: clock.spend(10)
    assert timer_of(call, wait).time(5) == 11
    assert timer_of(call, wait, queued=True).time(5) == 3
    assert timer_of(call, wait).overhead(5) == 10


def test_emptying_the_caches_is_not_timed(clock):
    timer = timer_of(lambda: clock.spend(1e-6), evict=lambda: clock.spend(1e-3))
    assert timer.calls_per_sample(1e-6) == 1
    assert timer.sample(1) == pytest.approx([1e-6] * 5)
