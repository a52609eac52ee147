"""Describes a model's inputs, and draws seeded values for them."""

from typing import NamedTuple

import numpy as np

from gridmark.workloads.dtypes import Array


class Input(NamedTuple):
    shape: tuple[int, ...]
    dtype: str = "float32"
    # Integers are drawn from range(least, below).
    below: int = 2
    least: int = 0

    def draw(self, rng: np.random.Generator, *batch: int) -> Array:
        shape = (*batch, *self.shape)
        if np.dtype(self.dtype).kind != "f":
            return rng.integers(self.least, self.below, shape).astype(self.dtype)
        values = rng.standard_normal(shape)
        if len(shape) >= 4:
            # Pooling would average plain noise to zero, so each channel of an image also gets a random offset.
            per_channel = (*shape[:2], *[1] * (len(shape) - 2))
            values = 0.7 * (values + rng.uniform(0.5, 1.5, per_channel) * rng.choice([-1, 1], per_channel))
        return np.asarray(values, self.dtype)


def image(*shape: int) -> Input:
    return Input(shape)
