"""Any library with the CBLAS interface: OpenBLAS, MKL, BLIS, or the user's own by `path`."""

from ctypes import byref, c_float, c_int8, c_int64, c_void_p
from functools import partial
from typing import Any

from gridmark.adapter import Adapter, Call, Description, Target, Unavailable, Unsupported
from gridmark.drivers import shared_libraries
from gridmark.drivers.blas import describe_blas, symbol
from gridmark.libraries import BLAS, Facts, Look, Preset
from gridmark.workloads.dtypes import Array
from gridmark.workloads.gemm import Gemm

FACTS = Facts(
    variables=BLAS,
    options={"path": (), "vendor": ("openblas", "mkl", "blis")},
    exactly_one_of=("path", "vendor"),
    libraries={
        "openblas": Preset({"vendor": "openblas"}, Look("black", "square")),
        "mkl": Preset({"vendor": "mkl"}, Look("sky", "triangle-up")),
        "blis": Preset({"vendor": "blis"}, Look("green", "diamond")),
    },
)


# The arguments of `shared_libraries.find` for each vendor.
VENDORS = {
    "openblas": (
        "openblas",
        "install libopenblas from conda-forge, or scipy-openblas32 with pip",
        "scipy_openblas32/lib/libscipy_openblas*.so",
    ),
    "mkl": ("mkl_rt", "install mkl from conda-forge or with pip (x86-64 only)", None),
    "blis": ("blis", "install blis from conda-forge", None),
}
# MKL's int8 routine and its CblasFixOffset. Its 16-bit routines write a float32 C, which is not the same work.
INTEGER_GEMM, ONE_OFFSET = "cblas_gemm_s8u8s32", 173
# A BLAS may have 32-bit or 64-bit integers under the same names. Linux passes either in 8 bytes, low half first, so
# the wider type suits both.
Integer = c_int64


class Cblas(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target, path: str | None = None, vendor: str = "openblas") -> None:
        super().__init__(target)
        self.library = shared_libraries.load(path or shared_libraries.find(*VENDORS[vendor]))
        if not (symbol(self.library, "cblas_sgemm") or symbol(self.library, "cblas_dgemm")):
            raise Unavailable("the library exports no cblas_sgemm; build it with its CBLAS interface")
        if hasattr(self.library, INTEGER_GEMM):
            self.dtypes = [*self.dtypes, "int8"]

    def describe(self) -> Description:
        return describe_blas(self.library)

    def gemm(self, case: Gemm, a: Array, b: Array, c: Array) -> Call:
        if case.dtype == "int8":
            return self._integer_gemm(case, a, b, c)
        name = f"cblas_{shared_libraries.BLAS_LETTERS[case.dtype]}gemm"
        single = symbol(self.library, name)
        if not single:
            raise Unsupported(f"the library exports no {name}")
        layout = Integer(shared_libraries.LAYOUTS[case.layout])
        shape = [
            Integer(x)
            for x in (shared_libraries.TRANSPOSES[case.a_t], shared_libraries.TRANSPOSES[case.b_t], *case.sizes)
        ]
        alpha, beta = shared_libraries.scalars(case)
        lda, ldb, ldc = (Integer(x) for x in case.leading_dimensions)
        pointers = [[shared_libraries.pointer(matrix) for matrix in array] for array in (a, b, c)]

        batched = symbol(self.library, f"{name}_batch")
        # OpenBLAS has the batched routine too, but in 0.3.34 it crashes on small matrices.
        if case.batch > 1 and batched and not symbol(self.library, "openblas_get_config"):
            all_a, all_b, all_c = ((c_void_p * case.batch)(*matrices) for matrices in pointers)
            # One group of equal shapes. Each argument but the layout is an array with a value for each group.
            group: list[Any] = [*shape, alpha, all_a, lda, all_b, ldb, beta, all_c, ldc]
            return partial(batched, layout, *map(byref, group), Integer(1), byref(Integer(case.batch)))
        return shared_libraries.in_turn(
            [
                partial(single, layout, *shape, alpha, one_a, lda, one_b, ldb, beta, one_c, ldc)
                for one_a, one_b, one_c in zip(*pointers, strict=True)
            ]
        )

    def _integer_gemm(self, case: Gemm, a: Array, b: Array, c: Array) -> Call:
        modes = [
            shared_libraries.LAYOUTS[case.layout],
            shared_libraries.TRANSPOSES[case.a_t],
            shared_libraries.TRANSPOSES[case.b_t],
            ONE_OFFSET,
        ]
        start = partial(self.library[INTEGER_GEMM], *map(Integer, [*modes, *case.sizes]), c_float(1))
        (lda, ldb, ldc), no_offset = map(Integer, case.leading_dimensions), c_int8(0)
        return shared_libraries.in_turn(
            [
                partial(start, one_a, lda, no_offset, one_b, ldb, no_offset, c_float(0), one_c, ldc, byref(Integer(0)))
                for one_a, one_b, one_c in zip(
                    *(map(shared_libraries.pointer, array) for array in (a, b, c)), strict=True
                )
            ]
        )
