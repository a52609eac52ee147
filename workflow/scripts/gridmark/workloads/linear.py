"""The base class of workloads that are linear in each input, such as matrix products and convolutions."""

from dataclasses import dataclass

import numpy as np

from gridmark.workloads.case import Case
from gridmark.workloads.dtypes import Array
from gridmark.workloads.hard_inputs import THINNED, Judge, judge_by_error, thin_out

# The first hard input is this many times as large, which float16 cannot hold. A power of two changes no rounding.
HARD_SCALE = 2.0**20


@dataclass(frozen=True, kw_only=True)
class Linear(Case):
    """Its error must be absolute, so that it grows in proportion to the first input."""

    @property
    def hard_passes(self) -> int:
        return 1

    def harden(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> None:
        for position, (operand, array) in enumerate(zip(self.inputs, inputs, strict=True)):
            if not operand.constant:
                thin_out(array, rng, 1 if position else self._hard_scale)

    def hard_reference(self, index: int, inputs: list[Array], rng: "np.random.Generator") -> Judge:
        words = THINNED + (f" up to {HARD_SCALE:.0e}" if self._hard_scale > 1 else "")
        return judge_by_error(self.reference(inputs, rng), self.tolerance, words, self._hard_scale)

    @property
    def _hard_scale(self) -> float:
        return 1 if self.dtype in ("float16", "int8", "float8") else HARD_SCALE
