"""Seeded inputs for a model, and saving them with what a right output is."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gridmark.base.errors import Unsupported
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import ARRAYS, MANIFEST, names, negated, rms

# The share of an output's own size in the scale of its error, so that an output that is nearly constant has one.
OWN_SIZE = 0.01


class Input(NamedTuple):
    shape: tuple[int, ...]
    dtype: str = "float32"
    below: int = 2  # for whole numbers
    least: int = 0

    def draw(self, rng: np.random.Generator, *batch: int) -> Array:
        shape = (*batch, *self.shape)
        if np.dtype(self.dtype).kind != "f":
            return rng.integers(self.least, self.below, shape).astype(self.dtype)
        values = rng.standard_normal(shape)
        if len(shape) >= 4:  # pooling would average plain noise away, so each channel of an image has a level too
            levels = (*shape[:2], *[1] * (len(shape) - 2))
            values = 0.7 * (values + rng.uniform(0.5, 1.5, levels) * rng.choice([-1, 1], levels))
        return np.asarray(values, self.dtype)


def image(*shape: int) -> Input:
    return Input(shape)


def decoys_of(inputs: Sequence[Array]) -> list[Array]:
    return negated([np.roll(each, 1) for each in inputs])


def scales_of(outputs: Sequence[Array], on_decoys: Sequence[Array]) -> tuple[list[Array], float]:
    """An error is taken over the change that another input makes. Also gives the error of that input's output."""
    scales, stale = [], 0.0
    for ours, theirs in zip(outputs, on_decoys, strict=True):
        change = np.subtract(ours, theirs if theirs.shape == ours.shape else 0, dtype=np.float64)
        scales.append((rms(change) + OWN_SIZE * rms(ours) or 1) + OWN_SIZE * np.abs(ours.astype(np.float64)))
        stale = max(stale, rms(change / scales[-1]))
    return scales, stale


def save(folder: Path, inputs: Sequence[Array], outputs: Sequence[Array], scales: Sequence[Array], **more: Any) -> None:
    expected, scale = (np.concatenate([np.ravel(each).astype(np.float32) for each in own]) for own in (outputs, scales))
    if not np.isfinite(expected).all():
        raise Unsupported("the model gives NaN or infinity on seeded inputs, so no output of it can be checked")
    named: dict[str, Any] = dict(zip(names("input", len(inputs)), inputs, strict=True))
    np.savez(folder / ARRAYS, expected=expected, scale=scale, **named)
    shapes = {"inputs": [(each.shape, each.dtype.name) for each in inputs], "outputs": [each.shape for each in outputs]}
    (folder / MANIFEST).write_text(json.dumps(shapes | more))
