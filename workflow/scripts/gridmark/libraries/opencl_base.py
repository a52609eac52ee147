"""What all OpenCL adapters share: the device, its buffers and its queue."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyopencl as cl

from gridmark.adapter import Adapter, Call, Description, Target, Unavailable, Unsupported
from gridmark.errors import Failure
from gridmark.libraries.opencl_driver import devices_by_address, driver_of, kind_of
from gridmark.workloads.case import Array
from gridmark.workloads.gemm import Gemm

REALS = {"float32": "float", "float64": "double"}
# Drivers report a GPU's first cache, not its last. Copying this much goes well past the largest of today.
SWEEP_BYTES = 512 << 20


class OpenClAdapter(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if target.opencl_address is None:
            raise Unavailable(
                "no OpenCL driver works on this CPU; install pocl-cpu from conda-forge, or pocl-opencl-icd "
                "from your distribution (`gridmark devices` lists the drivers that were tried)"
            )
        self.device = devices_by_address()[target.opencl_address]
        self.context = cl.Context([self.device])
        self.queue = cl.CommandQueue(self.context)
        self.wait = self.queue.finish
        if target.kind == "gpu":
            self.evict_caches = self._sweep_caches
        self._programs: dict[tuple[str, str], cl.Program] = {}

    def describe(self) -> Description:
        kind = kind_of(self.device)
        return Description(
            kernel=self.device.name.strip(),  # PoCL's includes the instruction set that it compiles for
            driver=driver_of(self.device),
            threads=self.device.max_compute_units if kind == "cpu" else None,
            kind=kind,
        )

    def allocate(self, like: Array) -> cl.Buffer:
        if like.nbytes > (limit := self.device.max_mem_alloc_size):
            raise Failure("oom", f"needs a buffer of {like.nbytes:,} bytes; the driver allows {limit:,}")
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, like.nbytes)

    def upload(self, buffer: cl.Buffer, array: Array) -> None:
        cl.enqueue_copy(self.queue, buffer, array, is_blocking=True)

    def download(self, buffer: cl.Buffer, array: Array) -> None:
        cl.enqueue_copy(self.queue, array, buffer, is_blocking=True)

    def require(self, dtype: str) -> None:
        if dtype == "float64" and not self.device.double_fp_config:
            raise Unsupported("the OpenCL device has no float64")

    def build(self, source: str, name: str, dtype: str, **defines: int) -> cl.Kernel:
        """A kernel of `source`, in which `real` is the dtype."""
        self.require(dtype)
        options = " ".join(f"-D{key}={value}" for key, value in {"real": REALS[dtype], **defines}.items())
        if (source, options) not in self._programs:
            self._programs[source, options] = cl.Program(self.context, source).build(options)
        return cl.Kernel(self._programs[source, options], name)

    def launch(
        self,
        kernel: cl.Kernel,
        arguments: Sequence[cl.Buffer | int],
        global_size: tuple[int, ...],
        local_size: tuple[int, ...] | None = None,
    ) -> Call:
        """The call that enqueues a kernel. Integers are passed as `long`."""
        kernel.set_args(*(np.int64(each) if isinstance(each, int) else each for each in arguments))
        return partial(cl.enqueue_nd_range_kernel, self.queue, kernel, global_size, local_size)

    @cached_property
    def _junk(self) -> list[cl.Buffer]:
        size = min(SWEEP_BYTES, self.device.max_mem_alloc_size)
        return [cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size) for _ in range(2)]

    def _sweep_caches(self) -> None:
        cl.enqueue_copy(self.queue, self._junk[0], self._junk[1]).wait()


def read_kernel(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def gemm_arguments(case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> list[cl.Buffer | int]:
    """How all our kernels take a row-major case: m, n, k, then A and B each with two strides, then C."""
    a_strides = (1, case.m) if case.a_t else (case.k, 1)
    b_strides = (1, case.k) if case.b_t else (case.n, 1)
    return [*case.sizes, a, *a_strides, b, *b_strides, c]
