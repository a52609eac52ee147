"""oneDNN's C interface: memory descriptors, primitives, and the reorders around them."""

import ctypes
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int, c_int64, c_void_p
from functools import partial
from typing import NamedTuple

from gridmark.adapter import Call, Unsupported
from gridmark.base.errors import Failure
from gridmark.drivers import shared_libraries
from gridmark.workloads.dtypes import Array

# The values of oneDNN's enumerations.
OUT_OF_MEMORY, UNIMPLEMENTED = 1, 3
CPU_ENGINE, IN_ORDER, ANY_FORMAT, ALLOCATE = 1, 1, 1, -1
QUERY_IMPLEMENTATION, QUERY_ARGUMENT = 8, 255
SOURCE, DESTINATION = 1, 17
DATA_TYPES = {"float16": 1, "uint16": 2, "float32": 3, "int32": 4, "int8": 5, "uint8": 6}


class Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


class Tensor(NamedTuple):
    """An argument of a primitive. If `is_free`, the primitive chooses the layout, and the array is reordered to it."""

    array: Array
    is_free: bool = False
    is_constant: bool = False  # then it is reordered once, before timing


def dimensions(values: Sequence[int]) -> "ctypes.Array[c_int64]":
    return (c_int64 * 12)(*values)


class Primitives:
    """An engine and a stream. Every oneDNN object created through them lives until `close`."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self.library, self.objects = library, ExitStack()
        self.engine = self.create("engine", "engine_create", CPU_ENGINE, ctypes.c_size_t(0))
        self.stream = self.create("stream", "stream_create", self.engine, IN_ORDER)

    def close(self) -> None:
        self.objects.close()

    def descriptor(self, kind: str, *arguments: object, version: str = "") -> c_void_p:
        """Create a primitive descriptor. Each `Tensor` among the arguments is passed as its memory descriptor."""
        values = (
            self._layout(value.array, value.is_free) if isinstance(value, Tensor) else value for value in arguments
        )
        return self.create("primitive_desc", f"{kind}_primitive_desc_create{version}", self.engine, *values)

    def implementation(self, descriptor: c_void_p) -> str:
        self.call("primitive_desc_query", descriptor, QUERY_IMPLEMENTATION, 0, byref(name := c_char_p()))
        return (name.value or b"").decode()

    def runner(self, descriptor: c_void_p, inputs: Mapping[int, Tensor], outputs: Mapping[int, Tensor]) -> Call:
        """The call that reorders the inputs, runs the primitive and reorders the outputs back."""
        before: list[Call] = []
        after: list[Call] = []
        memories = {}
        for role, tensor in {**inputs, **outputs}.items():
            given = self._layout(tensor.array)
            memories[role] = memory = self._memory(given, shared_libraries.pointer(tensor.array))
            self.call("primitive_desc_query", descriptor, QUERY_ARGUMENT, role, byref(preferred := c_void_p()))
            if not tensor.is_free or self.library.dnnl_memory_desc_equal(given, preferred):
                continue
            memories[role] = self._memory(preferred, c_void_p(ALLOCATE))
            if role in outputs:
                after.append(self._reorder(preferred, memories[role], given, memory))
            elif tensor.is_constant:
                self._reorder(given, memory, preferred, memories[role])()
            else:
                before.append(self._reorder(given, memory, preferred, memories[role]))
        return shared_libraries.in_turn([*before, self._execution(descriptor, memories), *after])

    def create(self, kind: str, function: str, *arguments: object) -> c_void_p:
        self.call(function, byref(handle := c_void_p()), *arguments)
        self.objects.callback(self.library[f"dnnl_{kind}_destroy"], handle)
        return handle

    def call(self, function: str, *arguments: object) -> None:
        if (status := self.library[f"dnnl_{function}"](*arguments)) == UNIMPLEMENTED:
            raise Unsupported("oneDNN has no implementation for this case")
        if status:
            raise Failure("oom" if status == OUT_OF_MEMORY else "crashed", f"dnnl_{function} returned status {status}")

    def _layout(self, array: Array, is_free: bool = False) -> c_void_p:
        shape = (array.ndim, dimensions(array.shape), DATA_TYPES[array.dtype.name])
        if is_free:
            return self.create("memory_desc", "memory_desc_create_with_tag", *shape, ANY_FORMAT)
        strides = dimensions([stride // array.itemsize for stride in array.strides])
        return self.create("memory_desc", "memory_desc_create_with_strides", *shape, strides)

    def _memory(self, layout: c_void_p, address: c_void_p) -> c_void_p:
        return self.create("memory", "memory_create", layout, self.engine, address)

    def _reorder(self, old: c_void_p, source: c_void_p, new: c_void_p, destination: c_void_p) -> Call:
        arguments = (old, self.engine, new, self.engine, None)
        descriptor = self.create("primitive_desc", "reorder_primitive_desc_create", *arguments)
        return self._execution(descriptor, {SOURCE: source, DESTINATION: destination})

    def _execution(self, descriptor: c_void_p, memories: Mapping[int, c_void_p]) -> Call:
        operands = (Argument * len(memories))(*map(Argument, memories, memories.values()))
        primitive = self.create("primitive", "primitive_create", descriptor)
        return partial(self.library.dnnl_primitive_execute, primitive, self.stream, c_int(len(memories)), operands)
