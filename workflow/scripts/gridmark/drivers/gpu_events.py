"""Timing calls by a card's own clock, with the events of CUDA or HIP. It works for any library that uses them.

The card is held back while the host queues the calls, and then runs them without a gap. What holds it is a host
function in the stream that sleeps for a set time, so a call that waits for the card cannot deadlock.
"""

import ctypes
from contextlib import ExitStack
from ctypes import byref, c_float, c_void_p
from itertools import repeat
from time import perf_counter

from gridmark.adapter import Call
from gridmark.drivers.gpu_runtimes import Runtime

NOT_READY, WITHOUT_TIME = 600, 2
DEFAULT_STREAM = None
# The card is held for this many times as long as the host last needed to queue the calls, plus this margin.
HOLD_RATIO, HOLD_MARGIN_S = 1.5, 0.2e-3
# No host needs this long to fill the queue, so a call that does is waiting for the card.
LONGEST_HOLD_S = 0.05
# The host may see the work last this much longer than the events do. More means that they have missed some of it.
HOST_RATIO, HOST_MARGIN_S = 1.05, 50e-6


def current_context(runtime: Runtime) -> c_void_p | None:
    """None if no library works on a card through this runtime."""
    return None if runtime.status("CtxGetCurrent", byref(context := c_void_p())) or not context else context


class EventTimer:
    """A `DeviceTimer`."""

    def __init__(self, runtime: Runtime, call: Call) -> None:
        self.runtime, self.call, self.context = runtime, call, current_context(runtime)
        # Since CUDA 12.5 an event can stand for all streams. Else it covers those that the default stream orders.
        self.spans_streams = runtime.has("CtxRecordEvent")
        self.sleep = ctypes.CDLL(None).usleep
        self.queueing_s = 0.0  # the host's time for one call, which the first attempt finds out

    def __call__(self, calls: int) -> float | None:
        runtime, hold_s = self.runtime, HOLD_RATIO * calls * self.queueing_s + HOLD_MARGIN_S
        if hold_s > LONGEST_HOLD_S:
            return None
        with ExitStack() as stack:
            start, stop, all_streams = (self._event(stack, flags) for flags in (0, 0, WITHOUT_TIME))
            runtime.call("LaunchHostFunc", DEFAULT_STREAM, self.sleep, c_void_p(round(hold_s * 1e6)))
            self._begin(start)
            self._queue(calls)
            self._end(stop, all_streams)
            held_until = self._last_seen_before(start)
            runtime.call("DeviceSynchronize")
            ended = perf_counter()
            runtime.call("EventElapsedTime", byref(milliseconds := c_float()), start, stop)
        seconds = milliseconds.value / 1e3
        return seconds if held_until and ended - held_until <= HOST_RATIO * seconds + HOST_MARGIN_S else None

    def _last_seen_before(self, event: c_void_p) -> float | None:
        """Wait for an event. Returns the last moment at which it had yet to happen, or None if it already has.

        The first moment after it would come too late if this thread lost its CPU, and so hide missed work.
        """
        seen, asked = None, perf_counter()
        while self.runtime.status("EventQuery", event) == NOT_READY:
            seen, asked = asked, perf_counter()
        return seen

    def _queue(self, calls: int) -> None:
        call, start = self.call, perf_counter()
        for _ in repeat(None, calls):
            call()
        self.queueing_s = (perf_counter() - start) / calls

    def _begin(self, start: c_void_p) -> None:
        self.runtime.call("EventRecord", start, DEFAULT_STREAM)
        if self.spans_streams:
            self.runtime.call("CtxWaitEvent", self.context, start)

    def _end(self, stop: c_void_p, all_streams: c_void_p) -> None:
        if self.spans_streams:
            self.runtime.call("CtxRecordEvent", self.context, all_streams)
            self.runtime.call("StreamWaitEvent", DEFAULT_STREAM, all_streams, 0)
        self.runtime.call("EventRecord", stop, DEFAULT_STREAM)

    def _event(self, stack: ExitStack, flags: int) -> c_void_p:
        self.runtime.call("EventCreateWithFlags", byref(event := c_void_p()), flags)
        stack.callback(self.runtime.call, "EventDestroy", event)
        return event
