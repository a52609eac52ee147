"""Number formats: how each is stored, and random values in it."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
AnyDType = Literal["float32", "float64", "float16", "bfloat16", "tf32", "int8"]
ProductDType = Literal["float32", "float64", "float16", "bfloat16", "tf32", "int8", "float8"]

# Random values are uniform in ±[0.5, 1]. No product is near zero, so a missing term or a lost bit always shows.
MEAN_SQUARE = 7 / 12
# Elements converted at a time: enough to hide Python's overhead, few enough to stay in cache.
CHUNK = 1 << 16


class DType(NamedTuple):
    inputs: str  # the NumPy dtype that stores them
    output: str
    rounding: float  # unit roundoff: the largest relative error of one rounding
    scale: int = 1  # multiplies random inputs


DTYPES = {
    "float32": DType("float32", "float32", 2.0**-24),
    "float64": DType("float64", "float64", 2.0**-53),
    "float16": DType("float16", "float16", 2.0**-11),
    "bfloat16": DType("uint16", "uint16", 2.0**-8),  # NumPy has no bfloat16, so the raw bits are stored
    "tf32": DType("float32", "float32", 2.0**-11),
    "int8": DType("int8", "int32", 0, scale=127),
    "float8": DType("V1", "uint16", 2.0**-8),  # the raw bits of E4M3. The result, and its rounding, are bfloat16's
    "int32": DType("int32", "int32", 0),
}


def _float8_values() -> Array:
    """E4M3 has a sign, four bits of exponent and three of mantissa. It has no infinity, and all ones is NaN."""
    exponents, mantissas = np.divmod(np.arange(128), 8)
    sizes = np.where(exponents, 8 + mantissas, 2 * mantissas) * 2.0 ** (exponents - 10)
    sizes[-1] = np.nan
    return np.concatenate([sizes, -sizes])


FLOAT8, FLOAT8_VALUES = np.dtype("V1"), _float8_values()


def decoded(array: Array) -> Array:
    """The values in float64."""
    if array.dtype == FLOAT8:
        return np.asarray(FLOAT8_VALUES[array.view(np.uint8)])
    if array.dtype == np.uint16:
        array = (array.astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float64, copy=False)


def encoded(values: Array, dtype: np.dtype[Any]) -> Array:
    if dtype == FLOAT8:  # the nearest value, with the largest for any beyond it
        sizes = np.searchsorted((FLOAT8_VALUES[:126] + FLOAT8_VALUES[1:127]) / 2, np.abs(values))
        return np.asarray(sizes + 128 * (values < 0), np.uint8).view(FLOAT8)
    if dtype == np.uint16:
        values = (values.astype(np.float32).view(np.uint32) + 0x8000) >> 16
    return values.astype(dtype, copy=False)


def same_bits(first: Array, second: Array) -> bool:
    """Whether two contiguous arrays are identical, NaNs included."""
    ours, theirs = (array.reshape(-1).view(f"u{array.itemsize}") for array in (first, second))
    return all(np.array_equal(ours[i : i + CHUNK], theirs[i : i + CHUNK]) for i in range(0, ours.size, CHUNK))


def fill_randomly(array: Array, rng: "np.random.Generator", scale: float = 1) -> None:
    flat = array.reshape(-1)
    for start in range(0, flat.size, CHUNK):
        chunk = flat[start : start + CHUNK]
        values = rng.random(chunk.size, np.float64 if array.dtype == np.float64 else np.float32) - 0.5
        values += np.copysign(0.5, values)
        chunk[:] = encoded(values * scale, array.dtype)


def unit_vectors(rng: "np.random.Generator", shape: tuple[int, ...], axis: int) -> Array:
    """Random unit vectors to project an output on. No component is near zero, so every element counts."""
    vectors = rng.uniform(1, 2, shape) * rng.choice([-1, 1], shape)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=axis, keepdims=True))
