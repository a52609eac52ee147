"""oneDNN's matmul primitive, through its C interface."""

import ctypes
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_float, c_int, c_int64, c_void_p
from functools import partial

from gridmark.adapter import Adapter, Call, Description, Target, Unsupported
from gridmark.errors import Failure
from gridmark.libraries import native
from gridmark.workloads.dtypes import Array
from gridmark.workloads.gemm import Gemm

# The values of oneDNN's enumerations.
OUT_OF_MEMORY, UNIMPLEMENTED = 1, 3
CPU_ENGINE, IN_ORDER, LINEAR, QUERY_IMPLEMENTATION = 1, 1, 0x26, 8
ROLES = (1, 33, 17)  # source, weights, destination
DATA_TYPES = {"float32": (3, 3, 3), "float16": (1, 1, 1), "bfloat16": (2, 2, 2), "int8": (6, 5, 4)}
# The instruction sets, as masks, that multiply a dtype. Elsewhere oneDNN would convert it to float32.
NEEDED_INSTRUCTIONS = {"float32": 0, "int8": 0, "bfloat16": 0xE7, "float16": 0x1EF}


class Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


class OneDnn(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target, path: str | None = None) -> None:
        super().__init__(target)
        self.library = native.load(path or native.find("dnnl", "install onednn from conda-forge"))
        self.instructions = self.library.dnnl_get_effective_cpu_isa()
        self.dtypes = [name for name, mask in NEEDED_INSTRUCTIONS.items() if self.instructions & mask == mask]
        self.objects = ExitStack()  # of the case in hand

    def describe(self) -> Description:
        library = self.library
        library.dnnl_version.restype = ctypes.POINTER(c_int * 3)  # the struct starts with major, minor, patch
        return Description(
            version=".".join(map(str, library.dnnl_version().contents)),
            kernel=native.text_from(library.dnnl_cpu_isa2str, self.instructions),
            threads=library.omp_get_max_threads() if hasattr(library, "omp_get_max_threads") else None,
        )

    def gemm(self, case: Gemm, a: Array, b: Array, c: Array) -> Call:
        self.objects.close()
        engine = self._create("engine", "engine_create", CPU_ENGINE, ctypes.c_size_t(0))
        stream = self._create("stream", "stream_create", engine, IN_ORDER)
        case, a, b = case.row_major(a, b)
        matrices = [each[0] if case.batch == 1 else each for each in case.matrices(a, b, c)]
        layouts = list(map(self._layout, matrices, DATA_TYPES[case.dtype]))
        arguments = [engine, layouts[0], layouts[1], None, layouts[2], self._scaling(case)]
        chosen = self._create("primitive_desc", "matmul_primitive_desc_create", *arguments)
        self._call("primitive_desc_query", chosen, QUERY_IMPLEMENTATION, 0, byref(name := c_char_p()))
        if (name.value or b"").startswith(b"ref"):
            raise Unsupported("oneDNN has only its reference loop for this case")

        memories = (
            self._create("memory", "memory_create", layout, engine, native.pointer(matrix))
            for layout, matrix in zip(layouts, matrices, strict=True)
        )
        operands = (Argument * 3)(*map(Argument, ROLES, memories))
        primitive = self._create("primitive", "primitive_create", chosen)
        return partial(self.library.dnnl_primitive_execute, primitive, stream, c_int(3), operands)

    def _layout(self, matrix: Array, data_type: int) -> c_void_p:
        shape, strides = (c_int64 * 12)(*matrix.shape), (c_int64 * 12)(*(x // matrix.itemsize for x in matrix.strides))
        return self._create("memory_desc", "memory_desc_create_with_strides", matrix.ndim, shape, data_type, strides)

    def _scaling(self, case: Gemm) -> c_void_p:
        attributes, after = (self._create(kind, f"{kind}_create") for kind in ["primitive_attr", "post_ops"])
        if case.alpha != 1:
            self._call("post_ops_append_eltwise", after, LINEAR, c_float(case.alpha), c_float(0))
        if case.beta:
            self._call("post_ops_append_sum", after, c_float(case.beta), 0, 0)
        self._call("primitive_attr_set_post_ops", attributes, after)
        return attributes

    def _create(self, kind: str, function: str, *arguments: object) -> c_void_p:
        self._call(function, byref(handle := c_void_p()), *arguments)
        self.objects.callback(self.library[f"dnnl_{kind}_destroy"], handle)
        return handle

    def _call(self, function: str, *arguments: object) -> None:
        if (status := self.library[f"dnnl_{function}"](*arguments)) == UNIMPLEMENTED:
            raise Unsupported("oneDNN has no implementation for this case")
        if status:
            raise Failure("oom" if status == OUT_OF_MEMORY else "crashed", f"dnnl_{function} returned status {status}")
