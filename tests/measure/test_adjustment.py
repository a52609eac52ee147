"""Times in the reference state, from made-up visits whose true time is known."""

import numpy as np
import pytest

from gridmark.base.intervals import adjusted_interval
from gridmark.measure.adjustment import adjusted
from gridmark.measure.reference_state import State
from gridmark.worker.record import Visit
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.peaks import Copy

REFERENCE = State(8e-6, 0.14, 1.1, 2.0)
PRODUCT = Gemm(m=256, n=256, k=256)


def visit(seconds, clock=1, vector=1, transfer=1, busy_cpus=2):
    state = list(np.multiply(REFERENCE, [clock, 1.5 if vector > 1 else 1, vector, transfer]))
    return Visit(samples_s=[seconds], state_before=state, state_after=state, busy_cpus=busy_cpus)


def interval(visits, case=PRODUCT, lost=None):
    return adjusted_interval(adjusted(case, visits, lost or [0] * len(visits), REFERENCE))


@pytest.mark.parametrize("seed", range(20))
def test_a_call_that_follows_the_clock_is_brought_to_the_reference(seed):
    rng = np.random.default_rng(seed)
    clocks, is_shared = rng.uniform(1.05, 1.2, 16), rng.random(16) < 0.5
    times = clocks * np.where(is_shared, rng.uniform(1.1, 1.7, 16), 1) * rng.lognormal(0, 0.01, 16)
    found = interval([visit(*values) for values in zip(times, clocks, np.where(is_shared, 1.6, 1), strict=True)])
    assert found.middle == pytest.approx(1, rel=0.04) and found.high < 1.12


def test_what_does_not_follow_the_clock_keeps_its_time():
    clocks = np.linspace(1.05, 1.3, 10)
    sleeping = [visit(1, clock, busy_cpus=0.02) for clock in clocks]
    assert interval(sleeping).middle == interval([visit(1, clock) for clock in clocks], Copy(size=1 << 26)).middle == 1
    spinning = [visit(1 + 0.001 * (index % 2), clock) for index, clock in enumerate(clocks)]
    assert interval(spinning).middle == pytest.approx(1, rel=0.005)


def test_a_core_that_was_only_waking_up_changes_no_time():
    waking = [visit(1, vector=2.1) for _ in range(3)]
    assert interval(waking).middle == 1


def test_visits_on_one_core_or_without_a_cpu_count_little():
    calm = [visit(time) for time in (0.99, 1, 1.01, 1)]
    on_one_core, waiting = [visit(2, transfer=0.5)] * 3, [visit(50)] * 3
    assert interval(calm + on_one_core + waiting, lost=[0] * 7 + [0.5] * 3).middle == pytest.approx(1, rel=0.02)


def test_a_run_that_never_saw_the_reference_state_says_so_in_its_interval():
    assert interval([visit(1)] * 8).high < 1.03
    shared = interval([visit(1.4, vector=1.6)] * 8)
    assert shared.high / shared.middle > 1.05
