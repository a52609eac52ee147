"""Inputs on which careless kernels fail, and how far a careful one may be from the reference there."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gridmark.workloads.dtypes import CHUNK, Array, decoded, encoded

# Takes an output, and returns what is wrong with it, or None.
Judge = Callable[[Array], str | None]
# Takes ordinary values in float64, a generator, and a large power of two that the dtype can still square.
Transform = Callable[[Array, "np.random.Generator", float], Array]

# By the words that a verdict uses for each. Powers of two keep long sums of them exact.
TRANSFORMS: dict[str, Transform] = {
    "large values": lambda values, rng, large: values * large / 8,
    "zeros": lambda values, rng, large: values * 0,
    "values near zero": lambda values, rng, large: values / large,
    "a large positive offset": lambda values, rng, large: values + large,
    "a large negative offset": lambda values, rng, large: values - large,
    "equal values": lambda values, rng, large: np.full_like(values, 3),
    "values of many magnitudes": lambda values, rng, large: values * 2 ** rng.uniform(-8, 4, values.shape),
    "ties and scattered zeros": lambda values, rng, large: np.round(values) * (rng.random(values.shape) < 0.7),
}
# A kernel may be off by this many times the change that rounding its inputs makes to the reference.
SENSITIVITIES = 64
# Sums of products get inputs with this many zeros among random powers of two, repeated with this odd period.
ZEROS_SHARE, PERIOD = 0.2, 4099
THINNED = "inputs with zeros and values of many magnitudes"


def large_for(dtype: str) -> float:
    return 1024 if dtype in ("float32", "float64") else 64


def transform_lines(lines: Array, index: int, dtype: str, rng: "np.random.Generator") -> None:
    """Apply each transform to a block of a matrix's rows. With too few rows, pass `index` has the next transforms."""
    names = np.array([transform_of(line, len(lines), index) for line in range(len(lines))])
    for name, transform in TRANSFORMS.items():
        if (block := np.flatnonzero(names == name)).size:
            rows = lines[block[0] : block[-1] + 1]
            rows[:] = encoded(transform(decoded(rows), rng, large_for(dtype)), lines.dtype)


def transform_of(line: int, lines: int, index: int) -> str:
    names = list(TRANSFORMS)
    return names[line * len(names) // lines if lines >= len(names) else (index * lines + line) % len(names)]


def judge_against(
    expected: Array, nearby: Sequence[Array], tolerance: float, typical: float, place: Callable[[int], str]
) -> Judge:
    """Judge an output element by element. If it is longer than `expected`, that is repeated to fill it.

    `nearby` holds references for inputs that differ by a rounding, which show where the problem is ill-conditioned.
    `typical` is the size of an element on ordinary inputs. `place` words the inputs behind an element's flat index.
    """
    with np.errstate(all="ignore"):
        expected = np.atleast_1d(expected)
        scale = np.maximum(typical, np.sqrt(np.mean(expected**2, axis=-1, keepdims=True)))
        change = np.max([np.abs(other - expected) for other in nearby], axis=0, initial=0)
        # Spread along the row, since a few random roundings can leave one element unchanged by chance.
        change = change + np.mean(np.atleast_1d(change), axis=-1, keepdims=True)
        allowed = (tolerance * (np.abs(expected) + scale) + SENSITIVITIES * change).reshape(-1)
    flat = expected.reshape(-1)

    def judge(output: Array) -> str | None:
        # Nothing is asked of an element that the reference cannot give, or the output cannot hold.
        is_judged = np.abs(flat) + allowed < _largest(output.dtype)
        elements = output.reshape(-1)
        for start in range(0, elements.size, flat.size):
            found = decoded(elements[start : start + flat.size])
            span = slice(found.size)
            with np.errstate(all="ignore"):
                is_wrong = ~(np.abs(found - flat[span]) <= allowed[span]) & is_judged[span]
            if is_wrong.any():
                at = int(is_wrong.argmax())
                index = list(map(int, np.unravel_index(start + at, output.shape)))
                return f"on {place(at)}, output{index} is {found[at]:.7g} and should be {flat[at]:.7g}"
        return None

    return judge


def thin_out(array: Array, rng: "np.random.Generator", scale: float = 1) -> None:
    """Zero the first sixteenth and scattered elements, shrink floats by powers of two, and multiply all by `scale`.

    Before scaling, no element has grown, so a sum of products keeps its tolerance.
    """
    powers = 2.0 ** -rng.integers(0, 9, PERIOD) if array.dtype.kind != "i" else np.ones(PERIOD)
    factors = np.resize(scale * powers * (rng.random(PERIOD) >= ZEROS_SHARE), min(CHUNK, array.size))
    flat, factors = array.reshape(-1), factors.astype(np.float32)
    for start in range(0, flat.size, CHUNK):
        chunk = flat[start : start + CHUNK]
        values = chunk if chunk.dtype.kind == "f" else decoded(chunk)
        chunk[:] = encoded(values * factors[: chunk.size], array.dtype)
    flat[: flat.size // 16] = np.zeros(1, array.dtype)


def judge_by_error(error: Callable[[Array], float], tolerance: float, inputs: str, scale: float = 1) -> Judge:
    """Judge by a workload's ordinary measure of error, for inputs that make its result `scale` times as large."""

    def judge(output: Array) -> str | None:
        found = error(output) / scale
        return None if found <= tolerance else f"on {inputs}, error {found:.1e} is above {tolerance:.1e}"

    return judge


def rounded_differently(values: Array, rounding: float, rng: "np.random.Generator") -> Array:
    """The values, each moved by about one rounding."""
    return np.asarray(values * (1 + rounding * rng.uniform(-2, 2, values.shape)))


def _largest(dtype: np.dtype[Any]) -> float:
    stored: Any = np.dtype(np.float32) if dtype == np.uint16 else dtype
    return float(np.finfo(stored).max if stored.kind == "f" else np.iinfo(stored).max)
