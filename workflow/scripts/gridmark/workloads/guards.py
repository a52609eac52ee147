"""Guard bytes around a buffer, which show a write outside it."""

import os
from typing import Any

import numpy as np

from gridmark.workloads.dtypes import Array

# Buffers start on a cache line (bytes). Otherwise the speed of wide vector loads would depend on the allocator.
ALIGNMENT = 64
GUARD_BYTES = 4096
_RANDOM = np.frombuffer(os.urandom(2 * GUARD_BYTES), np.uint8)


class _Guarded(np.ndarray[Any, Any]):
    """The memory that holds a buffer and its two guards."""


def guard_for(address: int) -> Array:
    """The guard of the buffer at an address. Buffers get different ones, so that copying one over another shows."""
    start = address % (GUARD_BYTES - 3)
    return _RANDOM[start : start + GUARD_BYTES]


def guarded_array(like: Array) -> Array:
    raw = _Guarded(like.nbytes + 2 * GUARD_BYTES + ALIGNMENT, np.uint8)
    array: Array = np.ndarray(like.shape, like.dtype, raw, GUARD_BYTES + -raw.ctypes.data % ALIGNMENT)
    for guard in _guards(array):
        guard[:] = guard_for(array.ctypes.data)
    return array


def is_overrun(buffer: object) -> bool:
    if not (isinstance(buffer, np.ndarray) and isinstance(buffer.base, _Guarded)):
        return False
    return not all(np.array_equal(guard, guard_for(buffer.ctypes.data)) for guard in _guards(buffer))


def _guards(array: Array) -> tuple[Array, Array]:
    raw = np.asarray(array.base)
    start = array.ctypes.data - raw.ctypes.data
    return raw[start - GUARD_BYTES : start], raw[start + array.nbytes :][:GUARD_BYTES]
