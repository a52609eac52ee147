"""A call's time by the device's own clock, which leaves out launching it and waiting for it."""

from math import ceil, inf
from statistics import median
from time import perf_counter

from gridmark.adapter import Adapter, Call, DeviceTimer
from gridmark.drivers import gpu_events, gpu_runtimes
from gridmark.worker.timing import Timer

# A batch has as many calls as the host's clock would give this time. CUDA queues about a thousand launches.
BATCH_S, MOST_CALLS = 2e-3, 200
# After this many batches in a row without a reading, they get this many times as short.
ATTEMPTS, SHRINKING = 3, 8
# The device's time may be this many times the host's for the same call, since clocks change. So may the host's time
# for a call in a batch be this many times as short, once the wait that it saves is allowed for.
SLOWER_RATIO, FASTER_RATIO, WAIT_S = 1.5, 3, 50e-6


def device_time(adapter: Adapter, timer: Timer, call_s: float) -> float | None:
    """Seconds per call. None on a CPU, for a call that waits for the device, or if the host's clock disagrees."""
    if adapter.target.kind != "gpu":
        return None
    call = timer.call
    if not (on_device := adapter.device_timer(call) or _event_timer(adapter, call)):
        return None
    seconds = _sample(on_device, timer, call_s)
    if (
        seconds is None
        and not timer.evict
        and (graph := adapter.as_graph(call))
        and (on_device := _event_timer(adapter, graph))
    ):
        return _sample(on_device, timer, call_s, is_replayed=True)
    return seconds


def _event_timer(adapter: Adapter, call: Call) -> DeviceTimer | None:
    runtime = gpu_runtimes.loaded(adapter.target.runtime) if adapter.target.runtime else None
    return gpu_events.EventTimer(runtime, call) if runtime and gpu_events.current_context(runtime) else None


def _sample(on_device: DeviceTimer, timer: Timer, call_s: float, is_replayed: bool = False) -> float | None:
    """The median over batches, for as long as the host's samples took."""
    calls = 1 if timer.evict else min(MOST_CALLS, ceil(BATCH_S / call_s))
    samples: list[float] = []
    misses, end = 0, inf
    while perf_counter() < end:
        if timer.evict:
            timer.evict()
        start = perf_counter()
        try:
            seconds = on_device(calls)
        except gpu_runtimes.DriverError as error:  # if a kernel is at fault, the checked calls that follow will fail
            print(f"the device's clock cannot be read: {error.reason}")
            return None
        host_s = perf_counter() - start
        timer.show_progress()
        did_the_work = is_replayed or call_s <= FASTER_RATIO * host_s / calls + WAIT_S
        if seconds and did_the_work and seconds <= min(host_s, SLOWER_RATIO * calls * call_s):
            samples.append(seconds / calls)
            end = min(end, start + timer.sampling_s)
        elif not samples and (misses := misses + 1) % ATTEMPTS == 0:
            if calls == 1:
                return None
            calls = ceil(calls / SHRINKING)
    return median(samples)
