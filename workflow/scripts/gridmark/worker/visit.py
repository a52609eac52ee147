"""One visit to a case: prepare, warm up, sample, and hand back what the timed calls wrote."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from statistics import median
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np

from gridmark.adapter import Adapter, Returning, Stepping
from gridmark.base.errors import Failure, Unsupported
from gridmark.worker.arena import Operands
from gridmark.worker.caches import evictor
from gridmark.worker.meters import card_state, energy_meter
from gridmark.worker.timing import Timer
from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import Array

# After the first, a visit warms up for half as long again as drift has lasted, and at least this long.
SHORTEST_WARM_UP_S = 3e-3
# A call of the first length is a sample by itself, and one of the second once it has shown no drift.
LONG_CALL_S, STEADY_LONG_CALL_S = 1, 0.02
# A call of this length needs no call before it, if it takes no more than this many times what it is known to.
UNWARMED_CALL_S, UNWARMED_RATIO = 0.15, 1.05
# A call on new inputs that takes this many times longer than one on the same inputs shows a cache.
CACHE_RATIO = 2
CACHE_TRIALS = 9


class Experience(NamedTuple):
    """What earlier rounds have found out about a case."""

    call_s: float
    first_call_s: float
    settled_s: float

    @property
    def needs_no_warming(self) -> bool:
        return self.call_s >= UNWARMED_CALL_S and self.first_call_s <= UNWARMED_RATIO * self.call_s


class Visitor:
    def __init__(self, adapter: Adapter, case: Case, operands: Operands, show_progress: Callable[[], None]) -> None:
        if not (method := getattr(adapter, case.workload, None) or getattr(adapter, case.family, None)):
            raise Unsupported(f"the adapter has no {case.workload} method")
        if case.dtype not in adapter.dtypes:
            raise Unsupported(f"does not compute in {case.dtype} on this device")
        self.adapter, self.case, self.operands, self.show_progress = adapter, case, operands, show_progress
        self.record: dict[str, Any] = {"settled_s": 0, "calls": 1}
        evict = evictor(adapter) if case.cache == "cold" else None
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
        self.timer = Timer(call, adapter.wait, show_progress, case.mode == "throughput", evict)

    def visit(self, known: Experience | None, first_warm_up_s: float, sampling_s: float) -> dict[str, Any]:
        record, timer = self.record, self.timer
        timer.sampling_s, long_s = sampling_s, max(sampling_s, STEADY_LONG_CALL_S)
        if known and known.needs_no_warming and known.call_s >= long_s:
            changed_s = record["first_call_s"] = self._call_on_inputs()
            if changed_s <= UNWARMED_RATIO * known.call_s:
                return self._finish([changed_s])
            self._upload(self.decoys)
        record.setdefault("first_call_s", timer.time())
        changed_s = self._call_on_inputs()

        if known:
            warm_up_s = max(SHORTEST_WARM_UP_S, 1.5 * known.settled_s)
            is_steady = not known.settled_s and known.call_s >= long_s
        else:
            warm_up_s = first_warm_up_s
            is_steady = changed_s >= max(warm_up_s, long_s, record["first_call_s"] / UNWARMED_RATIO)
        self._finish([changed_s] if is_steady or changed_s >= LONG_CALL_S else self._sample(changed_s, warm_up_s))
        if not known:
            call_s = median(record["samples_s"])
            record["energy_j"] = self._energy(call_s)
            if changed_s > CACHE_RATIO * call_s and self.inputs:
                self._refuse_cache()
        return record

    def _call_on_inputs(self) -> float:
        """The buffers stay and their contents change, so a result kept from an earlier call is a wrong one."""
        self._reset_output()
        with self._timed("upload_s"):
            self._upload(self.operands.inputs)
        with self._busy_cpus():
            return self.timer.time()

    def _finish(self, samples: list[float]) -> dict[str, Any]:
        self.record |= card_state(self.adapter.target)
        with self._timed("download_s"):
            self._download()
            self._wait()
        self.record |= {"samples_s": samples, "overhead_s": self.timer.overhead(self.record["calls"])}
        return self.record

    def _sample(self, changed_s: float, warm_up_s: float) -> list[float]:
        call_s, self.record["settled_s"] = self.timer.warm_up(changed_s, warm_up_s)
        calls = self.record["calls"] = self.timer.calls_per_sample(call_s)
        if calls > 1 and not self.timer.queued:
            self.record["latencies_s"] = self.timer.single_calls(call_s)
        self._reset_output()
        with self._busy_cpus():
            samples = self.timer.sample(calls)
        if self.case.accumulates:  # the reference is that of one call
            self._reset_output()
            self.timer.time()
        return samples

    def _energy(self, call_s: float) -> float | None:
        """Joules per call, idle power included. With a cold cache, most would go to emptying it."""
        if self.timer.evict or not (meter := energy_meter(self.adapter.target)):
            return None
        calls, used = ceil(meter.window_s / call_s), meter.start()
        self.timer.time(calls)
        return used() / calls

    def _refuse_cache(self) -> None:
        """A cache that compares contents gives right results; only its times give it away.

        Both kinds of call follow the same upload, so the processor's own caches treat them alike.
        """
        changed: list[float] = []
        repeated: list[float] = []
        for shift in range(1, CACHE_TRIALS + 1):
            for times in (changed, repeated):
                inputs = zip(self.case.inputs, self.operands.inputs, strict=True)
                self._upload([array if operand.constant else np.roll(array, shift) for operand, array in inputs])
                times.append(self.timer.time())
            if sum(new <= CACHE_RATIO * old for new, old in zip(changed, repeated, strict=True)) > 1:
                return
        ratio = median(changed) / median(repeated)
        raise Failure("wrong", f"serves cached results: a call on new inputs takes {ratio:.0f} times as long")

    def _allocate(self, operand: Operand, like: Array) -> Any:
        return self.adapter.pin(like) if operand.on_host else self.adapter.allocate(like)

    def _mover(self, operand: Operand) -> Adapter:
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
    def _timed(self, name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self.record[name] = perf_counter() - start
        self.show_progress()

    @contextmanager
    def _busy_cpus(self) -> Iterator[None]:
        start, cpu_start = perf_counter(), process_time()
        yield
        self.record["busy_cpus"] = (process_time() - cpu_start) / (perf_counter() - start)
