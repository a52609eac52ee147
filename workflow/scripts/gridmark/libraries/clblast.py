"""CLBlast as shipped, through its C interface on pyopencl's buffers."""

import re
from collections.abc import Callable
from ctypes import byref, c_size_t, c_void_p
from dataclasses import replace
from pathlib import Path

import pyopencl as cl

from gridmark.adapter import Call, Description, Target
from gridmark.errors import Failure
from gridmark.libraries import native
from gridmark.libraries.opencl_base import OpenClAdapter
from gridmark.workloads.gemm import Gemm

# CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY
OUT_OF_MEMORY = {-4, -6}


class ClBlast(OpenClAdapter):
    def __init__(self, target: Target, path: str | None = None) -> None:
        self.path = path or native.find("clblast", "install clblast from conda-forge")
        self.library = native.load(self.path)
        super().__init__(target)

    def describe(self) -> Description:
        # CLBlast has no call that gives its version, but its file is named after it.
        version = re.search(r"\.so\.([\d.]+)$", Path(self.path).resolve().name)
        return replace(super().describe(), version=version[1] if version else None)

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        self.require(case.dtype)
        name = f"CLBlast{native.BLAS_LETTERS[case.dtype].upper()}"
        modes = [native.LAYOUTS[case.layout], native.TRANSPOSES[case.a_t], native.TRANSPOSES[case.b_t]]
        shape = [*modes, *map(c_size_t, case.sizes)]
        one, zero = (native.SCALARS[case.dtype](x) for x in (1, 0))
        queue, start = byref(c_void_p(self.queue.int_ptr)), c_size_t(0)
        places = [[start, c_size_t(leading)] for leading in case.leading_dimensions]

        if case.batch > 1:
            places = [[*at, c_size_t(stride)] for at, stride in zip(places, case.batch_strides, strict=True)]
            function, scratch = self.library[f"{name}gemmStridedBatched"], None
            ending = [c_size_t(case.batch), queue, None]
        else:
            # Left to itself, CLBlast allocates its scratch space in every call.
            size = c_size_t()
            sizing = self.library[f"{name}GemmTempBufferSize"]
            _checked(sizing, *shape, *places[0], *places[1], *places[2], queue, byref(size))()
            function = self.library[f"{name}gemmWithTempBuffer"]
            scratch = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, max(1, size.value))
            ending = [queue, None, c_void_p(scratch.int_ptr)]

        self._scratch = scratch  # CLBlast does not keep it alive
        in_a, in_b, in_c = ([c_void_p(each.int_ptr), *at] for each, at in zip((a, b, c), places, strict=True))
        return _checked(function, *shape, one, *in_a, *in_b, zero, *in_c, *ending)


def _checked(function: Callable[..., int], *arguments: object) -> Call:
    def call() -> None:
        if code := function(*arguments):
            raise Failure("oom" if code in OUT_OF_MEMORY else "crashed", f"CLBlast returned status {code}")

    return call
