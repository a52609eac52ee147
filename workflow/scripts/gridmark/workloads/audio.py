"""Removing noise from generated speech."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from gridmark.workloads.case import Case, Operand, Unit
from gridmark.workloads.dtypes import Array

RATE = 48_000
# A denoiser's output may lag by whole frames of this many samples.
FRAME, LONGEST_LAG = 480, 3
FORMANTS_HZ = [(700, 130), (1200, 150), (2600, 200)]  # (centre, width)


@dataclass(frozen=True, kw_only=True)
class Denoise(Case):
    """Denoise mono audio on the 16-bit scale. The error is the remaining noise over the input's noise."""

    workload: ClassVar[str] = "denoise"
    unit: ClassVar[Unit] = "s"
    is_heavy: ClassVar[bool] = True
    has_fixed_inputs: ClassVar[bool] = True

    dtype: Literal["float32"] = "float32"
    seconds: int = 10

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.seconds,)

    @property
    def traits(self) -> list[str]:
        return ["s"]

    @property
    def flops(self) -> int:
        return 0

    @property
    def inputs(self) -> tuple[Operand, ...]:
        return (self.output,)

    @property
    def output(self) -> Operand:
        return Operand((RATE * self.seconds,), self.dtype)

    @property
    def tolerance(self) -> float:
        return 0.7

    def decoys(self, rotated: list[Array]) -> list[Array]:
        return [-array for array in rotated]

    def fill(self, inputs: list[Array], rng: "np.random.Generator") -> None:
        clean = self._speech()
        inputs[0][:] = clean + 0.7 * clean.std() * rng.standard_normal(len(clean))

    def reference(self, inputs: list[Array], rng: "np.random.Generator") -> Callable[[Array], float]:
        clean = self._speech()[: -LONGEST_LAG * FRAME]

        def distance(signal: Array) -> float:
            return float(np.linalg.norm(signal[: len(clean)] - clean))

        noise = distance(inputs[0])
        return lambda output: float(np.min([distance(output[lag * FRAME :]) for lag in range(LONGEST_LAG + 1)])) / noise

    def _speech(self) -> Array:
        """Three syllables a second, of a vowel whose pitch rises and falls."""
        time = np.arange(RATE) / RATE
        pitch = 150 + 25 * np.sin(2 * np.pi * 2 * time)
        phase, harmonics = 2 * np.pi * np.cumsum(pitch) / RATE, np.arange(1, 25)[:, None]
        gains = sum(1 / (1 + ((harmonics * pitch - centre) / width) ** 2) for centre, width in FORMANTS_HZ)
        vowel = (gains / np.sqrt(harmonics) * np.sin(harmonics * phase)).sum(axis=0)
        one_second: Array = 4000 * vowel * np.sqrt(np.maximum(0, np.sin(2 * np.pi * 3 * time)))
        return np.tile(one_second, self.seconds)
