"""An adapter whose call takes a known time: it spins on the processor's clock, or on that of NVIDIA's card."""

import time
from ctypes import byref, c_void_p
from functools import partial

import numpy as np

from gridmark.adapter import Adapter, Call, Description, Target, Unsupported
from gridmark.drivers import gpu_runtimes
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array

LENGTH_S = 2e-3
# The driver compiles this, so it needs no toolkit. %globaltimer counts nanoseconds.
SPIN = f"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry spin() {{
    .reg .u64 end, now;
    .reg .pred early;
    mov.u64 end, %globaltimer;
    add.u64 end, end, {round(LENGTH_S * 1e9)};
again:
    mov.u64 now, %globaltimer;
    setp.lt.u64 early, now, end;
    @early bra again;
    ret;
}}
"""


class KnownLength(Adapter):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.spin: Call = _spin_on_the_cpu
        if target.kind == "gpu":
            self._open_card()

    def describe(self) -> Description:
        return Description(kind=self.target.kind)

    def launch(self, case: Case, source: Array, out: Array) -> Call:
        def call() -> None:
            np.copyto(out, source)
            self.spin()

        return call

    def _open_card(self) -> None:
        if self.target.runtime != "cuda" or not (cuda := gpu_runtimes.installed("cuda")):
            raise Unsupported("only CUDA lets a kernel read a clock of known rate")
        device = cuda.number("DeviceGet", gpu_runtimes.ordinal_of(self.target, "cuda"))
        cuda.call("DevicePrimaryCtxRetain", byref(context := c_void_p()), device)
        cuda.call("CtxSetCurrent", context)
        cuda.call("ModuleLoadData", byref(module := c_void_p()), SPIN.encode())
        cuda.call("ModuleGetFunction", byref(kernel := c_void_p()), module, b"spin")
        one_thread = [1] * 6
        self.spin = partial(cuda.call, "LaunchKernel", kernel, *one_thread, 0, None, None, None)
        self.wait = partial(cuda.call, "DeviceSynchronize")


def _spin_on_the_cpu() -> None:
    end = time.monotonic() + LENGTH_S
    while time.monotonic() < end:
        pass
