"""AMD's MIOpenGEMM, from the user's own build. It has only a C++ interface."""

import ctypes
import re
from ctypes import byref, c_bool, c_int, c_size_t, c_void_p
from functools import partial
from pathlib import Path

import pyopencl as cl

from gridmark.adapter import Call, Target, Unavailable, Unsupported
from gridmark.drivers import shared_libraries
from gridmark.libraries import OPENCL, Facts, Look
from gridmark.libraries.opencl_base import OpenClAdapter, placed
from gridmark.workloads.gemm import Gemm

FACTS = Facts(variables=OPENCL, options={"path": ()}, uses_opencl=True, look=Look("olive", "bow"))


# The mangled name of MIOpenGEMM::xgemm<T>, for GCC and Clang.
XGEMM = (
    "_ZN10MIOpenGEMM5xgemmI{}EENS_10GemmStatusEbbbmmmT_P7_cl_memmmS4_mmS2_S4_mmS4_mm"
    "PP17_cl_command_queuejPKP9_cl_eventPS9_i"
)
TYPE_CODES = {"float32": "f", "float64": "d"}
# On any other vendor's platform it aborts with the message below, unless that check was removed from the build.
KNOWN_VENDORS = re.compile("vidia|NVIDIA|Advanced Micro|AMD")
REFUSAL = b"has not been tested on any platform from vendor"


class Status(ctypes.Structure):
    _fields_ = (("success", c_bool), ("program", c_int))


class MiOpenGemm(OpenClAdapter):
    def __init__(self, target: Target, path: str | None = None) -> None:
        how_to_get = "build MIOpenGEMM, and define `libraries: {miopengemm: {path: build/libmiopengemm.so}}`"
        file = Path(path or shared_libraries.find("miopengemm", how_to_get))
        self.library = shared_libraries.load(str(file))
        if not hasattr(self.library, XGEMM.format("f")):
            raise Unavailable("the library exports no MIOpenGEMM::xgemm; correct its path")
        super().__init__(target)
        vendor = self.device.platform.vendor
        if not KNOWN_VENDORS.search(vendor) and file.is_file() and REFUSAL in file.read_bytes():
            raise Unsupported(f"this build refuses a driver from {vendor}; the check is in its oclutil.cpp")

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        function = self.library[XGEMM.format(TYPE_CODES[case.dtype])]
        function.restype = Status
        shape = [*map(c_bool, [case.layout == "column", case.a_t, case.b_t]), *map(c_size_t, case.sizes)]
        alpha, beta = shared_libraries.scalars(case)
        no_workspace, queue = [None, c_size_t(0), c_size_t(0)], byref(c_void_p(self.queue.int_ptr))
        calls = [
            partial(function, *shape, alpha, *in_a, *in_b, beta, *in_c, *no_workspace, queue, 0, None, None)
            for in_a, in_b, in_c in (placed(case, (a, b, c), index) for index in range(case.batch))
        ]
        # A call with the id -1 builds the program and returns its id, which saves the timed calls a lookup.
        program = calls[0](-1).program
        return shared_libraries.in_turn([partial(call, program) for call in calls])
