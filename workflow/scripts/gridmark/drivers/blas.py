"""Asking a loaded BLAS for its vendor, version and kernel. File names such as libblas.so do not tell."""

import ctypes

from gridmark.adapter import Description
from gridmark.drivers.shared_libraries import text_from
from gridmark.machine.linux import loaded_shared_objects


class MklVersion(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ["major", "minor", "update", "patch"]),
        *((name, ctypes.c_char_p) for name in ["status", "build", "processor", "platform"]),
    )


def symbol(library: ctypes.CDLL, name: str) -> "ctypes._NamedFuncPointer | None":
    """Look up a function, also with the prefix and suffix that SciPy's and NumPy's builds of OpenBLAS add."""
    for spelling in [name, f"scipy_{name}", f"scipy_{name}64_", f"{name}64_"]:
        if hasattr(library, spelling):
            return library[spelling]
    return None


def describe_blas(library: ctypes.CDLL) -> Description:
    """The version starts with the vendor's name. For an unknown BLAS, the description is empty."""
    config, core, threads = (symbol(library, f"openblas_get_{x}") for x in ["config", "corename", "num_threads"])
    if config and core and threads:
        return Description(" ".join(text_from(config).split()[:2]), text_from(core), threads=threads())
    if hasattr(library, "MKL_Get_Version"):
        mkl = MklVersion()
        library.MKL_Get_Version(ctypes.byref(mkl))
        version = f"MKL {mkl.major}.{mkl.update}.{mkl.patch}"
        threads, instructions = library.MKL_Get_Max_Threads(), "AVX2" if _is_mkl_on_zen() else None
        return Description(version, mkl.processor.decode(), threads=threads, instructions=instructions)
    if hasattr(library, "bli_info_get_version_str"):
        library.bli_init()  # without which asking for a kernel that BLIS_ARCH_TYPE has chosen aborts
        return Description(
            f"BLIS {text_from(library.bli_info_get_version_str)}",
            text_from(library.bli_arch_string, library.bli_arch_query_id()),
            threads=library.bli_thread_get_num_threads() if library.bli_info_get_enable_threading() else 1,
        )
    return Description()


def _is_mkl_on_zen() -> bool:
    """There MKL calls its code generic, but has GEMM kernels of its own for AVX2."""
    cores = [ctypes.CDLL(path) for path in loaded_shared_objects() if "libmkl_core" in path]
    return any(hasattr(core, "mkl_serv_cpuiszen") and core.mkl_serv_cpuiszen() for core in cores)
