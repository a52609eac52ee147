"""One visit to a case: prepare, warm up, sample, and hand back what the timed calls wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from gridmark.adapter import Adapter, Returning, Stepping
from gridmark.base.errors import Failure, Unsupported
from gridmark.worker.arena import Operands
from gridmark.worker.caches import evictor
from gridmark.worker.channel import Channel
from gridmark.worker.record import METRICS, Visit
from gridmark.worker.timing import Timer
from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import Array

# Later visits warm up for 1.5 times as long as the time kept falling in earlier ones, and at least this long.
SHORTEST_WARM_UP_S = 3e-3
# A call of the first length is a sample by itself. So is one of the second, once it has shown no drift.
LONG_CALL_S, STEADY_LONG_CALL_S = 1, 0.02
# A call of this length needs no warm-up call, if a first call takes at most this many times as long.
UNWARMED_CALL_S, UNWARMED_RATIO = 0.15, 1.05
# A library caches results if a call on new inputs takes this many times as long as one on repeated inputs.
CACHE_RATIO = 2
CACHE_TRIALS = 9


class VisitSettings(NamedTuple):
    first_warm_up_s: float
    sampling_s: float
    cpus: list[int]
    has_card_state: bool  # whether the parent has the sensor `card_state`
    energy_window_s: float | None  # how long a reading of its sensor `joules` must last, if it has that


class EarlierRounds(NamedTuple):
    """What earlier rounds have found out about a case."""

    call_s: float
    first_call_s: float
    settled_s: float

    @property
    def needs_no_warm_up(self) -> bool:
        return self.call_s >= UNWARMED_CALL_S and self.first_call_s <= UNWARMED_RATIO * self.call_s


class Visitor:
    def __init__(
        self, adapter: Adapter, case: Case, operands: Operands, channel: Channel, settings: VisitSettings
    ) -> None:
        if not (method := getattr(adapter, case.workload, None) or getattr(adapter, case.family, None)):
            raise Unsupported(f"the adapter has no {case.workload} method")
        if case.dtype not in adapter.dtypes:
            raise Unsupported(f"does not compute in {case.dtype} on this device")
        self.adapter, self.case, self.operands, self.channel, self.settings = adapter, case, operands, channel, settings
        self.record = Visit()
        evict = evictor(adapter, tuple(settings.cpus)) if case.cache == "cold" else None
        self.decoys, self.is_returned = case.decoys(operands.decoys), False
        self.stepping: Stepping | None = None
        adapter.begin(case)
        with self._timed("prepare_s"):
            self.inputs = list(map(self._allocate, case.inputs, operands.inputs))
            self.output = self._allocate(case.output, operands.output)
            self._upload(self.decoys)
            if case.accumulates:
                self._reset_output()
            call = method(case, *self.inputs, self.output)
            self._wait()
        self.is_returned = isinstance(call, Returning)
        self.stepping = call if isinstance(call, Stepping) else None
        call = call.call if self.is_returned or self.stepping else call
        if not callable(call):
            raise Failure("crashed", f"the adapter's {case.workload} method must return the call to time")
        self.timer = Timer(call, adapter.wait, channel.show_progress, case.mode == "throughput", evict)
        self.timer.sampling_s = settings.sampling_s

    def visit(self, earlier: EarlierRounds | None) -> Visit:
        long_s = max(self.settings.sampling_s, STEADY_LONG_CALL_S)
        if earlier and earlier.needs_no_warm_up and earlier.call_s >= long_s:
            first_call_s = self.record.first_call_s = self._call_on_new_inputs()
            if first_call_s <= UNWARMED_RATIO * earlier.call_s:
                return self._finish([first_call_s])
            self._upload(self.decoys)
            self.timer.time()
        else:
            first_call_s = self.record.first_call_s = self.timer.time()
        new_inputs_s = self._call_on_new_inputs()

        if earlier:
            warm_up_s = max(SHORTEST_WARM_UP_S, 1.5 * earlier.settled_s)
            is_steady = not earlier.settled_s and earlier.call_s >= long_s
        else:
            warm_up_s = self.settings.first_warm_up_s
            is_steady = new_inputs_s >= max(warm_up_s, long_s, first_call_s / UNWARMED_RATIO)
        is_one_sample = is_steady or new_inputs_s >= LONG_CALL_S
        self._finish([new_inputs_s] if is_one_sample else self._sample(new_inputs_s, warm_up_s))
        if not earlier:
            call_s = median(self.record.samples_s)
            self.record.energy_j = self._energy(call_s)
            if new_inputs_s > CACHE_RATIO * call_s and self.inputs:
                self._refuse_cached_results()
        return self.record

    def _call_on_new_inputs(self) -> float:
        """Put the real inputs into the buffers that held the decoys, so that a result kept from before is wrong."""
        self._reset_output()
        with self._timed("upload_s"):
            self._upload(self.operands.inputs)
        with self._metered():
            return self.timer.time()

    def _finish(self, samples: list[float]) -> Visit:
        if self.settings.has_card_state:
            self.record = replace(self.record, **self.channel.read_sensor("card_state"))
        with self._timed("download_s"):
            self._download()
            self._wait()
        self.record.samples_s, self.record.overhead_s = samples, self.timer.overhead(self.record.calls)
        return self.record

    def _sample(self, last_call_s: float, warm_up_s: float) -> list[float]:
        call_s, self.record.settled_s = self.timer.warm_up(last_call_s, warm_up_s)
        calls = self.record.calls = self.timer.calls_per_sample(call_s)
        if calls > 1 and not self.timer.queued:
            self.record.latencies_s = self.timer.single_calls(call_s)
        self._reset_output()
        with self._metered():
            samples = self.timer.sample(calls)
        if self.case.accumulates:  # the reference is the result of exactly one call
            self._reset_output()
            self.timer.time()
        return samples

    def _energy(self, call_s: float) -> float | None:
        """Joules per call, idle power included. None with a cold cache, as most would go to emptying it."""
        if self.timer.evict or not self.settings.energy_window_s:
            return None
        calls = ceil(self.settings.energy_window_s / call_s)
        self.channel.read_sensor("joules")
        self.timer.time(calls)
        return float(self.channel.read_sensor("joules")) / calls

    def _refuse_cached_results(self) -> None:
        """Catch a cache that compares contents. Its results are right, so only its times show it.

        Both kinds of call follow an upload, so the processor's own caches treat them alike.
        """
        new_times: list[float] = []
        repeated_times: list[float] = []
        for shift in range(1, CACHE_TRIALS + 1):
            for times in (new_times, repeated_times):
                inputs = zip(self.case.inputs, self.operands.inputs, strict=True)
                self._upload([array if operand.constant else np.roll(array, shift) for operand, array in inputs])
                times.append(self.timer.time())
            if sum(new <= CACHE_RATIO * old for new, old in zip(new_times, repeated_times, strict=True)) > 1:
                return
        ratio = median(new_times) / median(repeated_times)
        raise Failure("wrong", f"serves cached results: a call on new inputs takes {ratio:.0f} times as long")

    def _allocate(self, operand: Operand, like: Array) -> Any:
        return self.adapter.pin(like) if operand.on_host else self.adapter.allocate(like)

    def _mover(self, operand: Operand) -> Adapter:
        """The adapter that copies this operand: the plain one for host memory, or else the library's."""
        return Adapter(self.adapter.target) if operand.on_host else self.adapter

    def _reset_output(self) -> None:
        self.case.reset(self.operands.output)
        if self.stepping:
            self.stepping.restart()
        elif not self.is_returned:
            self._mover(self.case.output).upload(self.output, self.operands.output)
        self._wait()

    def _download(self) -> None:
        if not (self.is_returned or self.stepping):
            return self._mover(self.case.output).download(self.output, self.operands.output)
        result = self.stepping.result() if self.stepping else self.timer.result
        parts = self.case.parts(self.operands.output)
        for buffer, part in zip(result if isinstance(result, tuple | list) else [result], parts, strict=False):
            self.adapter.download(buffer, part)

    def _upload(self, arrays: list[Array]) -> None:
        for operand, buffer, array in zip(self.case.inputs, self.inputs, arrays, strict=True):
            self._mover(operand).upload(buffer, array)
        self._wait()

    def _wait(self) -> None:
        if self.adapter.wait:
            self.adapter.wait()

    @contextmanager
    def _timed(self, field: str) -> Iterator[None]:
        start = perf_counter()
        yield
        setattr(self.record, field, perf_counter() - start)
        self.channel.show_progress()

    @contextmanager
    def _metered(self) -> Iterator[None]:
        """Run the meters of the record's fields around some calls."""
        calls_before = self.timer.calls_made
        readings = {field: metric.meter() for field, metric in METRICS.items() if metric.meter}
        yield
        for field, finish in readings.items():
            setattr(self.record, field, finish(self.timer.calls_made - calls_before))
