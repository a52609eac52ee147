"""CLBlast, as shipped or with its tuner's results, through its C interface on pyopencl's buffers."""

from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import replace

import pyopencl as cl

from gridmark.adapter import Call, Description, Target, Tuning, Unsupported
from gridmark.drivers import shared_libraries
from gridmark.libraries import OPENCL, Facts, Look
from gridmark.libraries.opencl_base import OpenClAdapter, checked, placed
from gridmark.workloads.convolution import Conv2d
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.products import FullyConnected

FACTS = Facts(
    variables=OPENCL,
    options={"path": (), "tuning": ()},
    option_readers={"tuning": "gridmark.formats.clblast_tuning:read_tuning_option"},
    tuning_hint="; its option `tuning` loads the output of CLBlast's own tuners",
    uses_opencl=True,
    look=Look("orange", "cross"),
)


PRECISIONS = {"float32": 32, "float64": 64}
CROSS_CORRELATION = 151


class ClBlast(OpenClAdapter):
    def __init__(self, target: Target, path: str | None = None, tuning: Tuning | None = None) -> None:
        self.path = path or shared_libraries.find("clblast", "install clblast from conda-forge")
        self.library = shared_libraries.load(self.path)
        super().__init__(target)
        for section, parameters in (tuning or {}).items():
            kernel, dtype = section.split()
            variant, count = [c_void_p(self.device.int_ptr), kernel.encode(), PRECISIONS[dtype]], len(parameters)
            names, values = (c_char_p * count)(*map(str.encode, parameters)), (c_size_t * count)(*parameters.values())
            checked(self.library.CLBlastOverrideParameters, *variant, c_size_t(count), names, values)()

    def describe(self) -> Description:
        # CLBlast has no call that gives its version, but its file is named after it.
        return replace(
            super().describe(), version=".".join(map(str, shared_libraries.version_in_name(self.path))) or None
        )

    def gemm(self, case: Gemm, a: cl.Buffer, b: cl.Buffer, c: cl.Buffer) -> Call:
        name = f"CLBlast{shared_libraries.BLAS_LETTERS[case.dtype].upper()}"
        modes = [
            shared_libraries.LAYOUTS[case.layout],
            shared_libraries.TRANSPOSES[case.a_t],
            shared_libraries.TRANSPOSES[case.b_t],
        ]
        shape = [*modes, *map(c_size_t, case.sizes)]
        alpha, beta = shared_libraries.scalars(case)
        queue, places = byref(c_void_p(self.queue.int_ptr)), placed(case, (a, b, c))

        if case.batch > 1:
            places = [[*at, c_size_t(stride)] for at, stride in zip(places, case.batch_strides, strict=True)]
            function, ending = self.library[f"{name}gemmStridedBatched"], [c_size_t(case.batch), queue, None]
        else:
            # By default, CLBlast would allocate its scratch buffer in every timed call.
            size, offsets_and_leadings = c_size_t(), [value for at in places for value in at[1:]]
            checked(self.library[f"{name}GemmTempBufferSize"], *shape, *offsets_and_leadings, queue, byref(size))()
            function = self.library[f"{name}gemmWithTempBuffer"]
            ending = [queue, None, c_void_p(self.scratch("padding", size.value).int_ptr)]
        in_a, in_b, in_c = places
        return checked(function, *shape, alpha, *in_a, *in_b, beta, *in_c, *ending)

    def fully_connected(self, case: FullyConnected, x: cl.Buffer, weights: cl.Buffer, y: cl.Buffer) -> Call:
        return self.gemm(case.gemm, x, weights, y)

    def conv2d(self, case: Conv2d, *buffers: cl.Buffer) -> Call:
        if (case.phase, case.layout, case.groups, case.each("extra")) != ("forward", "nchw", 1, (0, 0)):
            raise Unsupported("CLBlast convolves only forward, in NCHW, in one group and with even padding")
        window = [value for name in ["filter", "pad", "stride", "dilation"] for value in case.each(name)]
        sizes = map(c_size_t, [case.c, case.h, case.w, *window, case.k, case.n])
        places = [value for buffer in buffers for value in (c_void_p(buffer.int_ptr), c_size_t(0))]
        function = self.library[f"CLBlast{shared_libraries.BLAS_LETTERS[case.dtype].upper()}convgemm"]
        return checked(function, CROSS_CORRELATION, *sizes, *places, byref(c_void_p(self.queue.int_ptr)), None)
