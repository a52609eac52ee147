"""Layers of a language model, each defined by the same functions as a user's workload file."""

import numpy as np

from gridmark.workloads.dtypes import Array
from gridmark.workloads.functions import workload_from
from gridmark.workloads.operators import sigmoid

RMS_EPSILON = 1e-6


def _rms_norm_inputs(rng: "np.random.Generator", rows: int, columns: int) -> dict[str, Array]:
    return {"x": rng.standard_normal((rows, columns)), "weight": rng.standard_normal(columns)}


def _rms_norm(x: Array, weight: Array) -> Array:
    return np.asarray(x / np.sqrt((x * x).mean(-1, keepdims=True) + RMS_EPSILON) * weight)


RmsNorm = workload_from(
    "rms_norm",
    _rms_norm_inputs,
    _rms_norm,
    flops=lambda rows, columns: 4 * rows * columns,
    output=lambda rows, columns: (rows, columns),
    unit="GB/s",
)


def _swiglu_inputs(rng: "np.random.Generator", rows: int, columns: int) -> dict[str, Array]:
    return {"gate": rng.standard_normal((rows, columns)), "up": rng.standard_normal((rows, columns))}


def _swiglu(gate: Array, up: Array) -> Array:
    """The gating alone, without the matrix products around it."""
    return np.asarray(gate * sigmoid(gate) * up)


SwiGlu = workload_from(
    "swiglu",
    _swiglu_inputs,
    _swiglu,
    flops=lambda rows, columns: 3 * rows * columns,
    output=lambda rows, columns: (rows, columns),
    unit="GB/s",
)


def _rope_inputs(
    rng: "np.random.Generator", *, batch: int = 1, heads: int, tokens: int, head_size: int
) -> dict[str, Array]:
    """The tables are random. Real ones have columns that hardly turn, where a wrong sign or position would not show."""
    if head_size % 2:
        raise ValueError("rope turns pairs of elements, so it needs an even head_size")
    return {
        "x": rng.standard_normal((batch, heads, tokens, head_size)),
        "cos": rng.standard_normal((tokens, head_size // 2)),
        "sin": rng.standard_normal((tokens, head_size // 2)),
    }


def _rope(x: Array, cos: Array, sin: Array) -> Array:
    """Element i of a head is paired with element i + head_size / 2, as in GPT-NeoX."""
    first, second = np.split(x, 2, axis=-1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


Rope = workload_from(
    "rope",
    _rope_inputs,
    _rope,
    flops=lambda batch, heads, tokens, head_size: 3 * batch * heads * tokens * head_size,
    output=lambda batch, heads, tokens, head_size: (batch, heads, tokens, head_size),
    unit="GB/s",
)
