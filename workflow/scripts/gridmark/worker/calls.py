"""A library's call for one case, made so that its output is checked."""

import random
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from time import perf_counter
from typing import NamedTuple

from gridmark.adapter import Adapter, Call, Consuming, Returning, Stepping
from gridmark.base.errors import Failure, Unsupported
from gridmark.drivers.shared_libraries import in_turn
from gridmark.worker.arena import Operands
from gridmark.worker.buffers import Buffers
from gridmark.worker.channel import Channel
from gridmark.worker.loading import method_for
from gridmark.worker.timing import Timer
from gridmark.workloads.case import Case
from gridmark.workloads.dtypes import Array, same_bits

UNMETERED = nullcontext()


class CheckedCall(NamedTuple):
    """The times of one call whose output was checked, and of the copies around it."""

    upload_s: float
    call_s: float
    download_s: float


class Calls:
    """The parent checks the first output in the arena. Later ones go to the second, and are checked if they differ."""

    def __init__(
        self, adapter: Adapter, case: Case, operands: Operands, channel: Channel, evict: Call | None, times_copies: bool
    ) -> None:
        method = method_for(adapter, case)
        if not case.suits(adapter.dtypes):
            raise Unsupported(f"does not compute in {case.dtype} on this device")
        self.adapter, self.case, self.operands, self.channel = adapter, case, operands, channel
        self.decoys = case.decoys(operands.decoys)
        adapter.begin(case)
        start = perf_counter()
        self.buffers = Buffers(adapter, case, operands)
        self.buffers.upload(self.decoys)
        if case.accumulates:
            self.buffers.reset_output()
        allocating_s = perf_counter() - start
        self.plain_copies = self._time_plain_copies() if times_copies else None
        start = perf_counter()
        call = method(case, *self.buffers.inputs, self.buffers.output)
        self._wait()
        self.prepare_s = allocating_s + perf_counter() - start
        channel.show_progress()
        self.stepping: Stepping | None = call if isinstance(call, Stepping) else None
        if isinstance(call, Consuming) and type(adapter).__module__.startswith("gridmark."):
            evict = in_turn([call.prepare, self._wait, *filter(None, [evict])])
        self.is_returned = isinstance(call, Returning | Consuming | Stepping)
        call = call.call if self.is_returned else call
        if not callable(call):
            raise Failure("crashed", f"the adapter's {case.workload} method must return the call to time")
        self.timer = Timer(call, adapter.wait, channel.show_progress, case.mode == "throughput", evict)

    def first_on_decoys(self, is_noted: bool) -> float:
        """The parent can note whether the decoys give another result, without a reference for them."""
        seconds = self.timer.time()
        if is_noted and not self.case.accumulates:
            self._read(self.operands.outputs[1])
            self.channel.read_sensor("note_decoys_output")
        return seconds

    def on_decoys(self, calls: int = 1) -> None:
        self.buffers.upload(self.decoys)
        self.timer.time(calls)

    def on_new_inputs(self, meter: AbstractContextManager[None] = UNMETERED) -> CheckedCall:
        """Put the real inputs into buffers that held others, so that a result kept from before is wrong."""
        return self._checked(self.operands.inputs, self.operands.outputs[0], keeps_output=False, meter=meter)

    def on_hard_inputs(self, keeps_output: bool) -> CheckedCall:
        checked = self._checked(self.operands.hard_inputs, self.operands.outputs[1], keeps_output)
        self.channel.read_sensor("judge_hard_output")
        return checked

    def on_inputs_again(self) -> CheckedCall:
        """The output still holds the plausible result of other inputs."""
        checked = self._checked(self.operands.inputs, self.operands.outputs[1], keeps_output=True)
        self._check_later_output("a call right after its inputs had changed")
        return checked

    def spot_check(self, most_decoy_calls: int = 1) -> CheckedCall:
        """Switch to the decoys, and back after a random number of calls."""
        self.on_decoys(random.SystemRandom().randint(1, most_decoy_calls))
        if not self.case.accumulates:
            self._read(self.operands.outputs[1])
            if same_bits(*self.operands.outputs):
                self.channel.read_sensor("check_decoys_output")
        return self.on_inputs_again()

    def begin_loops(self) -> None:
        """From now on the inputs stay the same, so every loop can be made to show that it writes its output."""
        _erase(self.operands.outputs[1])
        self.timer.mark = None if self.is_returned else self.buffers.marker()

    def end_loops(self) -> None:
        self.timer.mark = None
        if not self.case.accumulates:  # whose reference is the result of exactly one call
            self._read(self.operands.outputs[1])
            self._check_later_output("the last of the timed calls")

    def reset_output(self) -> None:
        if self.stepping:
            self.stepping.restart()
            self._wait()
        elif not self.is_returned:
            self.buffers.reset_output()

    def _checked(
        self, inputs: list[Array], into: Array, keeps_output: bool, meter: AbstractContextManager[None] = UNMETERED
    ) -> CheckedCall:
        """Time one call, and read its output as soon as the clock has stopped."""
        _erase(into)
        if self.case.accumulates or not keeps_output:
            self.reset_output()
        start = perf_counter()
        self.buffers.upload(inputs)
        upload_s = perf_counter() - start
        with meter:
            call_s = self.timer.time()
        return CheckedCall(upload_s, call_s, self._read(into))

    def _read(self, into: Array) -> float:
        """Copy the last call's result, and return the seconds that this took."""
        if self.is_returned:
            return self.buffers.read_returned(self.stepping.result() if self.stepping else self.timer.result, into)
        start = perf_counter()
        self.buffers.read_output(into)
        return perf_counter() - start

    def _check_later_output(self, call: str) -> None:
        if not same_bits(*self.operands.outputs):
            self.channel.read_sensor("check_later_output", call)

    def _time_plain_copies(self) -> CheckedCall:
        """The upload of the output stands in for its download, which has nothing to give yet."""
        copies: list[Call] = [partial(self.buffers.upload, self.decoys), self.buffers.reset_output]
        upload_s, download_s = (
            min(Timer(copy, None, self.channel.show_progress).time() for _ in range(3)) for copy in copies
        )
        return CheckedCall(upload_s, 0, download_s)

    def _wait(self) -> None:
        if self.adapter.wait:
            self.adapter.wait()


def _erase(output: Array) -> None:
    """The arena may still hold another library's correct result."""
    output.view("uint8").fill(0xFF)
