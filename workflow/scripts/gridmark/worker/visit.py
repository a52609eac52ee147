"""One visit to a case: prepare, warm up, sample, and hand back what the timed calls wrote."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from time import perf_counter, process_time
from typing import Any

import numpy as np

from gridmark.adapter import Adapter
from gridmark.errors import Failure, Unsupported
from gridmark.worker.arena import Operands
from gridmark.worker.timing import WARM_UP_S, Timer, calls_per_sample
from gridmark.workloads.case import Array, Case

# A call on new inputs that takes this many times longer than one on the same inputs shows a cache.
CACHE_RATIO = 2
CACHE_TRIALS = 9


class Visitor:
    def __init__(
        self, adapter: Adapter, case: Case, operands: Operands, show_progress: Callable[[], None]
    ) -> None:
        if not hasattr(adapter, case.workload):
            raise Unsupported(f"the adapter has no {case.workload} method")
        self.adapter, self.case, self.operands, self.show_progress = adapter, case, operands, show_progress
        self.record: dict[str, Any] = {}
        with self._timed("prepare_s"):
            self.inputs = [adapter.allocate(array) for array in operands.inputs]
            self.output = adapter.allocate(operands.output)
            self._upload(operands.decoys)
            call = getattr(adapter, case.workload)(case, *self.inputs, self.output)
            self._wait()
        if not callable(call):
            raise Failure("crashed", f"the adapter's {case.workload} method must return the call to time")
        self.timer = Timer(call, adapter.wait, show_progress)

    def visit(self, known_call_s: float | None) -> dict[str, Any]:
        """`known_call_s` is what earlier rounds found; there is none in the first."""
        self.record["first_call_s"] = self.timer.time()
        is_long = known_call_s is not None and known_call_s > WARM_UP_S[1]
        call_s = known_call_s if known_call_s and is_long else self.timer.warm_up()

        # The buffers stay and their contents change, so a result kept from the warm-up is a wrong one.
        self.operands.output.fill(np.nan)
        self.adapter.upload(self.output, self.operands.output)
        with self._timed("upload_s"):
            self._upload(self.operands.inputs)
        changed_s = self.timer.time()

        calls, start, cpu_start = calls_per_sample(call_s), perf_counter(), process_time()
        samples = self.timer.sample(calls)
        self.record["busy_cpus"] = (process_time() - cpu_start) / (perf_counter() - start)
        with self._timed("download_s"):
            self.adapter.download(self.output, self.operands.output)
            self._wait()

        if known_call_s is None and changed_s > CACHE_RATIO * median(samples):
            self._refuse_cache()
        return self.record | {"calls": calls, "samples_s": samples}

    def _refuse_cache(self) -> None:
        """A cache that compares contents gives right results; only its times give it away.

        Both kinds of call follow the same upload, so the processor's own caches treat them alike.
        """
        changed, repeated = [], []
        for shift in range(1, CACHE_TRIALS + 1):
            inputs = [np.roll(array, shift) for array in self.operands.inputs]
            for times in (changed, repeated):
                self._upload(inputs)
                times.append(self.timer.time())
            if sum(new <= CACHE_RATIO * old for new, old in zip(changed, repeated, strict=True)) > 1:
                return
        ratio = median(changed) / median(repeated)
        raise Failure("wrong", f"serves cached results: a call on new inputs takes {ratio:.0f} times as long")

    def _upload(self, arrays: list[Array]) -> None:
        for buffer, array in zip(self.inputs, arrays, strict=True):
            self.adapter.upload(buffer, array)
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
