"""The record of one visit. The store's schema, the summary's columns and the report's details are derived from it.

To add a metric, add one field with `metric(...)`. Given a `meter`, it is also measured without any other change.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from statistics import median
from time import perf_counter, process_time
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from gridmark.base.intervals import Rounds
from gridmark.machine import linux

# A thread counts as busy if it ran for this share of the busiest one's time.
BUSY_SHARE = 0.2
# Narrower types in the store. A plain int or float has 64 bits.
Int32 = Annotated[int, "int32"]
Float32 = Annotated[float, "float32"]
# The worker calls a meter just before the timed calls. Just after them it calls what the meter returned, with the
# number of calls, and stores the result.
Meter = Callable[[], Callable[[int], float]]


class Metric(NamedTuple):
    over_rounds: Literal["median", "mean", "min", "max"] | None  # how the summary's column is made; None: it has none
    label: str | None  # in the report's details; None: not shown
    meter: Meter | None


def metric(
    over_rounds: Literal["median", "mean", "min", "max"] | None = None,
    label: str | None = None,
    meter: Meter | None = None,
) -> Any:
    return field(default=None, metadata={"metric": Metric(over_rounds, label, meter)})


def _busy_threads() -> Callable[[int], float]:
    before = linux.thread_seconds()

    def count(calls: int) -> int:
        used = [seconds - before.get(thread, 0) for thread, seconds in linux.thread_seconds().items()]
        return sum(seconds > BUSY_SHARE * max(used) for seconds in used)

    return count


def _share_of(seconds: Callable[[], float]) -> Meter:
    """A meter of how fast a count of seconds grows."""

    def meter() -> Callable[[int], float]:
        start, before = perf_counter(), seconds()
        return lambda calls: max(0, seconds() - before) / (perf_counter() - start)

    return meter


@dataclass(kw_only=True, slots=True)
class Visit:
    """docs/results.md describes the fields. With slots, a misspelt one raises an error and is not lost."""

    samples_s: list[float] = field(default_factory=list)  # seconds per call
    latencies_s: list[Float32] | None = None  # of calls timed one by one, if a sample has several
    calls: int = 1  # in a sample
    repeats: int = 0  # disturbed visits that this one replaces
    # Memory that an earlier case left with the library can only add to a visit's peak, so the least counts.
    peak_memory_bytes: int | None = metric("min", "Peak memory")
    prepare_s: float | None = metric("median", "Preparation or loading")
    first_call_s: float | None = metric("median", "First call")
    upload_s: float | None = None
    download_s: float | None = None
    settled_s: float = 0  # how long the time kept falling during the warm-up
    overhead_s: float | None = metric("median")
    elapsed_s: float = 0
    device_s: float | None = metric("median", "Time by the device's clock")
    energy_j: float | None = metric("median", "Joules per call")
    error: float = 0
    seed: int | None = None  # of its inputs
    round_id: int | None = None  # the same for visits that took turns
    # As shares of the sampling time: all threads' waits for a CPU, and stops by a container's quota.
    waiting: float | None = metric(meter=_share_of(linux.seconds_waited_for_cpus))
    throttled: float | None = metric(meter=_share_of(linux.seconds_throttled))
    busy_threads: Int32 | None = metric("median", "Threads that did the work", meter=_busy_threads)
    busy_cpus: float | None = metric(meter=_share_of(process_time))
    load: float | None = None
    disturbed: bool = False
    # What the probes found around the samples, on the CPUs that these used: clock_s, scalar, vector and transfer.
    state_before: list[Float32] | None = None
    state_after: list[Float32] | None = None
    # These three are worked out again with each round.
    adjusted_s: float | None = None  # the round's time in the reference state
    doubt: Float32 | None = None  # how far disturbances may have moved that, as a standard deviation of its logarithm
    baseline_s: float | None = None  # the baseline's time in the same round
    gpu_clock_mhz: Int32 | None = metric("median", "GPU clock, MHz")
    gpu_memory_clock_mhz: Int32 | None = metric("median", "GPU memory clock, MHz")
    gpu_temperature_c: Int32 | None = metric("max", "GPU temperature, °C")
    gpu_other_processes: Int32 | None = metric("max", "Other processes on the GPU")
    gpu_throttled: bool | None = metric("mean", "Share of rounds throttled")


METRICS: dict[str, Metric] = {item.name: item.metadata["metric"] for item in fields(Visit) if item.metadata}


def rounds_of(visits: Sequence[Visit], adjusted: bool = False) -> Rounds:
    times = [(adjusted and visit.adjusted_s) or median(visit.samples_s) for visit in visits]
    return Rounds(np.array(times), np.array([visit.doubt or 0.0 for visit in visits]))
