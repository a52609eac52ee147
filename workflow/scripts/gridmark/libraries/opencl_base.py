"""What all OpenCL adapters share: the device, its buffers and its queue."""

import re
from collections.abc import Callable, Sequence
from ctypes import c_size_t, c_void_p
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyopencl as cl

from gridmark.adapter import SWEEP_BYTES, Adapter, Call, Description, DeviceTimer, Target, Unavailable
from gridmark.base.errors import Failure
from gridmark.drivers.opencl import devices_by_address, driver_of, kind_of
from gridmark.drivers.opencl_timer import QueueTimer
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.guards import GUARD_BYTES, guard_for

REALS = {"float32": "float", "float64": "double", "int32": "int"}
# CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY
OUT_OF_MEMORY = {-4, -6}

Argument = cl.Buffer | cl.LocalMemory | int | np.generic


class OpenClAdapter(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.device = opened(target)
        self.context = cl.Context([self.device])
        profiling: Any = cl.command_queue_properties.PROFILING_ENABLE if target.kind == "gpu" else 0
        self.queue = cl.CommandQueue(self.context, properties=profiling)
        self.wait = self.queue.finish
        self.dtypes = ["float32", "float64"] if self.device.double_fp_config else ["float32"]
        if target.kind == "gpu":
            self.evict_caches = self._sweep_caches
        self._scratch: dict[tuple[str, int], cl.Buffer] = {}
        self._programs: dict[tuple[str, str], cl.Program] = {}

    def describe(self) -> Description:
        return described(self.device)

    def device_timer(self, call: Call) -> DeviceTimer:
        return partial(self._queue_timer.time, call)

    def allocate(self, like: Array) -> cl.Buffer:
        buffer = self._buffer(like.nbytes + GUARD_BYTES)
        cl.enqueue_copy(self.queue, buffer, guard_for(buffer.int_ptr), dst_offset=like.nbytes)
        return buffer

    def is_overrun(self, buffer: cl.Buffer) -> bool:
        """Only a write past the end shows, since a kernel gets a buffer from its start."""
        if type(self).allocate is not OpenClAdapter.allocate:
            return False
        found = np.empty(GUARD_BYTES, np.uint8)
        cl.enqueue_copy(self.queue, found, buffer, src_offset=buffer.size - GUARD_BYTES)
        return not np.array_equal(found, guard_for(buffer.int_ptr))

    def pin(self, like: Array) -> Array:
        buffer = self._buffer(like.nbytes, cl.mem_flags.ALLOC_HOST_PTR)
        both_ways: Any = cl.map_flags.READ | cl.map_flags.WRITE
        return np.asarray(cl.enqueue_map_buffer(self.queue, buffer, both_ways, 0, like.shape, like.dtype)[0])

    def begin(self, case: Case) -> None:
        self._scratch.clear()

    def scratch(self, purpose: str, nbytes: int) -> cl.Buffer:
        """A buffer that is kept until the next case begins. Passing a buffer to a kernel does not keep it alive."""
        if (purpose, nbytes) not in self._scratch:
            self._scratch[purpose, nbytes] = self._buffer(max(1, nbytes))
        return self._scratch[purpose, nbytes]

    def upload(self, buffer: cl.Buffer, array: Array) -> None:
        cl.enqueue_copy(self.queue, buffer, array, is_blocking=True)

    def download(self, buffer: cl.Buffer, array: Array) -> None:
        cl.enqueue_copy(self.queue, array, buffer, is_blocking=True)

    def build(self, source: str, name: str, dtype: str, **defines: int) -> cl.Kernel:
        """Compile the kernel `name`, with `real` defined as the dtype's C type and `defines` as macros."""
        options = " ".join([f"-Dreal={REALS[dtype]}", *(f"-D{key}={value:d}" for key, value in defines.items())])
        if (source, options) not in self._programs:
            try:
                self._programs[source, options] = cl.Program(self.context, source).build(options)
            except cl.RuntimeError as error:
                log = re.sub(r"\S*\.cl:", "line ", str(error).rpartition(">:")[2].partition("(options:")[0])
                raise Failure("crashed", f"the kernel {name} does not compile: {log}") from error
        return cl.Kernel(self._programs[source, options], name)

    def kernel_call(
        self,
        kernel: cl.Kernel,
        arguments: Sequence[Argument],
        global_size: tuple[int, ...],
        local_size: tuple[int, ...] | None = None,
    ) -> "partial[cl.Event]":
        """The call that enqueues a kernel. Integers are passed as `long`."""
        values: list[Any] = [np.int64(value) if isinstance(value, int) else value for value in arguments]
        kernel.set_args(*values)
        return partial(cl.enqueue_nd_range_kernel, self.queue, kernel, global_size, local_size)

    def _buffer(self, nbytes: int, flags: int = 0) -> cl.Buffer:
        if nbytes > (limit := self.device.max_mem_alloc_size):
            raise Failure("oom", f"needs a buffer of {nbytes:,} bytes; the driver allows {limit:,}")
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE | flags, nbytes)

    @cached_property
    def _queue_timer(self) -> QueueTimer:
        return QueueTimer(self.queue)

    @cached_property
    def _sweep_buffers(self) -> list[cl.Buffer]:
        return [self._buffer(min(SWEEP_BYTES, self.device.max_mem_alloc_size)) for _ in range(2)]

    def _sweep_caches(self) -> None:
        cl.enqueue_copy(self.queue, self._sweep_buffers[0], self._sweep_buffers[1]).wait()


def opened(target: Target) -> cl.Device:
    if target.opencl_address is None and target.kind == "gpu":
        raise Unavailable("no OpenCL driver offers this card; its maker's is registered in /etc/OpenCL/vendors")
    if target.opencl_address is None:
        raise Unavailable(
            "no OpenCL driver works on this CPU; install pocl-cpu from conda-forge, or pocl-opencl-icd "
            "from your distribution (`gridmark devices` lists the drivers that were tried)"
        )
    return devices_by_address()[target.opencl_address]


def described(device: cl.Device, version: str | None = None) -> Description:
    threads = device.max_compute_units if kind_of(device) == "cpu" else None
    # PoCL's name for a device includes the instruction set that it compiles for.
    return Description(version, device.name.strip(), driver_of(device), threads, kind_of(device))


def placed(case: Gemm, buffers: Sequence[cl.Buffer], index: int = 0) -> list[list[object]]:
    """An OpenCL BLAS's arguments for A, B and C of the batch's product `index`: buffer, offset, leading dimension."""
    return [
        [c_void_p(buffer.int_ptr), c_size_t(index * stride), c_size_t(leading)]
        for buffer, stride, leading in zip(buffers, case.batch_strides, case.leading_dimensions, strict=True)
    ]


def checked(function: Callable[..., int], *arguments: object) -> Call:
    """Wrap a C function that returns an OpenCL status, so that an error raises a Failure."""

    def call() -> None:
        if code := function(*arguments):
            raise Failure("oom" if code in OUT_OF_MEMORY else "crashed", f"{function.__name__} returned status {code}")

    return call
