"""Timing calls by an OpenCL device's own clock, across all of their kernels.

A library's own event may cover only its last kernel, as CLBlast's does. So the calls go between two kernels of ours in
the same in-order queue. The first keeps the device busy while the host queues the calls, which then run without a gap.
Unlike a user event, it ends by itself, so a call that waits for the device cannot deadlock.
"""

from itertools import repeat
from time import perf_counter

import numpy as np
import pyopencl as cl

from gridmark.adapter import Call

SOURCE = """
__kernel void hold(__global uint *state, uint steps)
{
    uint x = *state;
    for (uint step = 0; step < steps; step++)
        x = x * x + step;
    *state = x;
}
"""
# The device is held for this many times as long as the host last needed to queue the calls, plus this margin.
HOLD_RATIO, HOLD_MARGIN_S = 1.5, 0.2e-3
# A display's driver ends a kernel that takes seconds.
LONGEST_HOLD_S = 0.1
CALIBRATION_STEPS = 20_000


class QueueTimer:
    """Needs a queue that was created with profiling."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        self.queue, self.queueing_s = queue, 0.0
        self.kernel = cl.Kernel(cl.Program(queue.context, SOURCE).build(), "hold")
        self.state = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1, np.uint32))
        self.step_s = float("inf")
        for _ in range(2):  # the first launch may include loading the kernel
            (held := self._hold(CALIBRATION_STEPS)).wait()
            self.step_s = min(self.step_s, max(1, held.profile.end - held.profile.start) / 1e9 / CALIBRATION_STEPS)

    def time(self, call: Call, calls: int) -> float | None:
        """With a call given, a `DeviceTimer`."""
        hold_s = min(LONGEST_HOLD_S, HOLD_RATIO * calls * self.queueing_s + HOLD_MARGIN_S)
        first = self._hold(round(hold_s / self.step_s))
        self.queue.flush()
        start = perf_counter()
        for _ in repeat(None, calls):
            call()
        last, after_last = self._hold(0), self._hold(0)
        self.queue.flush()
        self.queueing_s = (perf_counter() - start) / calls
        was_held = first.command_execution_status != cl.command_execution_status.COMPLETE
        self.queue.finish()
        # The span has one more gap between kernels than the calls have.
        gap = after_last.profile.start - last.profile.end
        return max(0, last.profile.start - first.profile.end - gap) / 1e9 if was_held else None

    def _hold(self, steps: int) -> cl.Event:
        self.kernel.set_args(self.state, np.uint32(steps))
        return cl.enqueue_nd_range_kernel(self.queue, self.kernel, (1,), (1,))
