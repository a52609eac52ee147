"""From the time of a visit, and the state of its CPUs, to its time in the reference state and how sure that is."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from gridmark.base.intervals import Rounds, weights_of
from gridmark.measure.reference_state import State
from gridmark.worker.record import Visit
from gridmark.workloads import Case

# For the probes clock, scalar, vector and transfer, on log scales: how much a typical call follows each, and how much
# calls differ in that. What a shared core or distant CPUs cost is too uncertain to undo, so such visits count little.
EFFECTS = np.array([1, 0.2, 0.6, 0])
SPREADS = np.array([0.2, 0.12, 0.4, 1])
# Smaller differences from the reference are the probes' own noise.
TOLERANCES = np.array([0, 0.08, 0.04, 0.3])
# How far a case's own sensitivity to those effects is expected to lie from the typical one.
SENSITIVITY_SPREAD, MOST_SENSITIVITY = 0.3, 1.5
# A call waits for memory, not for the processor, if it moves this much for each thread, with few operations per byte.
CACHED_BYTES, FLOPS_PER_BYTE = 8 << 20, 4
# A call that keeps fewer CPUs busy than this only waits.
IDLE_CPUS = 0.1
# A shared core slows the scalar probe most. One that slows the vector probe this many times as much is waking from
# sleep, which is over before the samples.
WAKING_RATIO = 1.5
# Undisturbed visits may keep this share fewer CPUs busy than usual.
IDLE_SHARE = 0.1
# A library with no more threads than CPUs makes them wait for at most this share of the time by itself.
MOST_OWN_WAITING = 0.1


def adjusted(case: Case, visits: Sequence[Visit], lost: Sequence[float], reference: State) -> Rounds:
    """`lost` is the share of each visit that its threads spent waiting for a CPU."""
    times = np.array([median(visit.samples_s) for visit in visits])
    changes = np.nan_to_num(np.log(np.array([(visit.state_before, visit.state_after) for visit in visits]) / reference))
    # The clock slows every probe, so it cannot have fallen by more than any of them shows.
    excess = changes[..., 1:3].min(axis=-1, keepdims=True).clip(max=0)
    changes += excess * np.array([1, -1, -1, 0])
    changes = np.sign(changes) * (abs(changes) - TOLERANCES).clip(min=0)
    doubts = np.linalg.norm(abs(changes).max(axis=1) * SPREADS, axis=-1)
    is_waking = changes[..., 2] > WAKING_RATIO * changes[..., 1]
    changes[is_waking, 1:3] = 0
    slowdowns = changes.mean(axis=1) @ EFFECTS

    busy_cpus = median(visit.busy_cpus or 0 for visit in visits)
    computing = min(1, busy_cpus) if busy_cpus >= IDLE_CPUS else 0
    if not computing or _is_memory_bound(case, busy_cpus):
        return Rounds(times, np.hypot(computing * doubts, lost))
    sensitivity, error = _fitted(np.log(times), slowdowns, weights_of(np.hypot(doubts, lost)), computing)
    return Rounds(times / np.exp(sensitivity * slowdowns), np.hypot(min(1, sensitivity + 2 * error) * doubts, lost))


def lost_shares(visits: Sequence[Visit], tried: Sequence[Visit], cpus: int) -> list[float]:
    """The share of these visits in which their threads lacked a CPU, judged against all that were `tried`.

    A library with more threads than CPUs always waits a little. The waits of a thread that lives for one call are not
    counted anywhere, and show only as idle CPUs.
    """
    has_more_threads = any((visit.busy_threads or 0) > cpus for visit in tried)
    usual_waiting = (median if has_more_threads else min)([visit.waiting or 0 for visit in tried])
    if cpus > 1 and not has_more_threads:  # or every visit so far may have had its threads on one CPU
        usual_waiting = min(usual_waiting, MOST_OWN_WAITING)
    busy: dict[int | None, list[float]] = {}  # by the number of threads, since another case's may still be spinning
    for visit in [*tried, *visits]:
        busy.setdefault(visit.busy_threads, []).append(visit.busy_cpus or 0)
    usual_busy = {threads: float(np.quantile(loads, 0.75)) for threads, loads in busy.items()}

    def lost(visit: Visit) -> float:
        usual = usual_busy[visit.busy_threads]
        idle = (usual - (visit.busy_cpus or 0)) / max(1, usual) - IDLE_SHARE
        return max(0, (visit.waiting or 0) - usual_waiting, idle) + (visit.throttled or 0)

    return list(map(lost, visits))


def _is_memory_bound(case: Case, busy_cpus: float) -> bool:
    return case.bytes_moved > CACHED_BYTES * max(1, round(busy_cpus)) and case.flops < FLOPS_PER_BYTE * case.bytes_moved


def _fitted(logs: np.ndarray, slowdowns: np.ndarray, weights: np.ndarray, expected: float) -> tuple[float, float]:
    """The slope of the times over the slowdowns, and its error. Where the rounds say little, it stays as expected."""
    x, y = (values - np.average(values, weights=weights) for values in (slowdowns, logs))
    slope, variance = expected, SENSITIVITY_SPREAD**2
    if (freedom := len(x) - 2) > 1 and (spread := weights @ x**2) > 0:
        seen = weights @ (x * y) / spread
        seen_variance = weights @ (y - seen * x) ** 2 / (freedom - 1) / spread
        share = variance / (variance + seen_variance)
        slope, variance = expected + share * (seen - expected), (1 - share) * variance
    return float(np.clip(slope, 0, MOST_SENSITIVITY)), float(np.sqrt(variance))
