"""oneDNN, through its C interface."""

import ctypes
from ctypes import c_char, c_float, c_int, c_int64
from functools import partial

from gridmark.adapter import Adapter, Call, Description, Target, Unsupported
from gridmark.libraries import native
from gridmark.workloads.case import Array
from gridmark.workloads.gemm import Gemm


class OneDnn(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target, path: str | None = None) -> None:
        super().__init__(target)
        self.library = native.load(path or native.find("dnnl", "install onednn from conda-forge"))

    def describe(self) -> Description:
        library = self.library
        library.dnnl_version.restype = ctypes.POINTER(c_int * 3)  # the struct starts with major, minor, patch
        return Description(
            version=".".join(map(str, library.dnnl_version().contents)),
            kernel=native.text_from(library.dnnl_cpu_isa2str, library.dnnl_get_effective_cpu_isa()),
            threads=library.omp_get_max_threads() if hasattr(library, "omp_get_max_threads") else None,
        )

    def gemm(self, case: Gemm, a: Array, b: Array, c: Array) -> Call:
        if case.dtype != "float32":
            raise Unsupported(f"oneDNN has no {case.dtype} GEMM on the CPU")
        case, a, b = case.row_major(a, b)
        shape = [c_char(b"NT"[case.a_t]), c_char(b"NT"[case.b_t]), *map(c_int64, case.sizes)]
        lda, ldb, ldc = map(c_int64, case.leading_dimensions)
        one, zero = c_float(1), c_float(0)
        pointers = (map(native.pointer, array) for array in (a, b, c))
        return native.in_turn(
            [
                partial(self.library.dnnl_sgemm, *shape, one, one_a, lda, one_b, ldb, zero, one_c, ldc)
                for one_a, one_b, one_c in zip(*pointers, strict=True)
            ]
        )
