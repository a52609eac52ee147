"""What a workload's own reference says that an output should be, and how far from that a right one may lie."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from gridmark.workloads.dtypes import DTYPES, Array
from gridmark.workloads.hard_inputs import SENSITIVITIES, judge_against, rounded_differently
from gridmark.workloads.signatures import Signature, Spec

# Runs the reference on inputs by name, with their floats converted to a dtype. Returns each part of the result.
Evaluate = Callable[[Mapping[str, Array], str], list[Array]]
# Runs of the reference on inputs that are rounded differently.
NEARBY_RUNS = 2
# An integer result, such as an argmax, may differ wherever moving the inputs by this many roundings changes it.
TIE_ROUNDINGS = 16


class Expectation:
    """The reference in float64 on one set of inputs.

    An output that is not within the plain tolerance gets a second look. The reference then runs in the case's dtype,
    and on inputs moved by a rounding, and the output may be off by a multiple of what that changes.
    """

    def __init__(
        self,
        evaluate: Evaluate,
        signature: Signature,
        inputs: Mapping[str, Array],
        dtype: str,
        tolerance: float,
        seed: int,
    ) -> None:
        self.evaluate, self.signature, self.inputs = evaluate, signature, inputs
        self.dtype, self.tolerance, self.seed = dtype, tolerance, seed
        self.precise_dtype = "float64" if signature.runs_in_float64 else dtype
        self.expected = self._run(inputs, self.precise_dtype)

    def error(self, parts: Sequence[Array]) -> float:
        """The largest relative error, discounted where the reference itself is less precise than the tolerance."""
        found = self._found(parts)
        plain = self._error(found, [[] for _ in found])
        return plain if plain <= self.tolerance else self._error(found, self._nearby)

    def fault(self, parts: Sequence[Array], place: str) -> str | None:
        """What is wrong with an output, judged only where the reference holds up in the case's dtype."""
        for index, (spec, part) in enumerate(zip(self.signature.results, parts, strict=True)):
            where = f"{place} (result {index})" if len(parts) > 1 else place
            output = part if spec.is_float else part.astype(np.float64)
            if self._fault(index, output, [], where) and (
                found := self._fault(index, output, self._nearby[index], where)
            ):
                return found
        return None

    def _fault(self, index: int, output: Array, nearby: list[Array], place: str) -> str | None:
        spec, expected = self.signature.results[index], self.expected[index]
        tolerance = self.tolerance if spec.is_float else 0
        return judge_against(expected, nearby or [expected], tolerance, spec.typical, lambda at: place)(output)

    def _found(self, parts: Sequence[Array]) -> list[Array]:
        return [np.atleast_1d(spec.values(part)) for spec, part in zip(self.signature.results, parts, strict=True)]

    def _error(self, found: list[Array], nearby: list[list[Array]]) -> float:
        with np.errstate(all="ignore"):
            sides = zip(self.signature.results, found, self.expected, nearby, strict=True)
            return float(np.max([self._part_error(*side) for side in sides]))

    def _part_error(self, spec: Spec, found: Array, expected: Array, nearby: list[Array]) -> float:
        is_finite = np.isfinite(expected)
        difference = np.abs(found - expected)
        if not is_finite.all():  # as in a mask of -inf, which the output must then have too
            difference[(found == expected) | (np.isnan(found) & np.isnan(expected))] = 0
            expected = np.where(is_finite, expected, 0)
        changes = [np.nan_to_num(np.abs(other - expected), posinf=0) * is_finite for other in nearby]
        change = np.max(changes, axis=0) if changes else np.zeros(1)
        if not spec.is_float:
            return float(((difference > 0) & (change == 0)).any())
        row_scale = np.sqrt(np.mean(expected**2, axis=-1, keepdims=True))
        scale = np.abs(expected) + np.maximum(row_scale, root_mean_square(expected))
        # Spread along the row, since a few random roundings can leave one element unchanged by chance.
        slack = SENSITIVITIES * (change + change.mean(axis=-1, keepdims=True))
        return float(np.max(difference / (scale + slack / self.tolerance)))

    @cached_property
    def _nearby(self) -> list[list[Array]]:
        """For each part of the result, other values that a careful computation could have given."""
        rng, rounding = np.random.default_rng(self.seed), DTYPES[self.dtype].rounding
        own = self._run(self.inputs, self.dtype)
        runs = {}
        for is_float in {spec.is_float for spec in self.signature.results}:
            move = rounded_differently if is_float else _moved_keeping_ties
            runs[is_float] = [own] + [
                self._run(self._moved(move, rounding, rng), self.precise_dtype) for _ in range(NEARBY_RUNS)
            ]
        return [[run[index] for run in runs[spec.is_float]] for index, spec in enumerate(self.signature.results)]

    def _moved(self, move: Callable[..., Array], rounding: float, rng: "np.random.Generator") -> dict[str, Array]:
        movable = (spec.name for spec in self.signature.inputs if spec.structure != "fixed")
        return {**self.inputs, **{name: move(self.inputs[name].astype(np.float64), rounding, rng) for name in movable}}

    def _run(self, inputs: Mapping[str, Array], dtype: str) -> list[Array]:
        return [np.atleast_1d(part).astype(np.float64, copy=False) for part in self.evaluate(inputs, dtype)]


def root_mean_square(values: Array) -> float:
    """Of the finite elements, or 1 if those are all zero."""
    finite = values[np.isfinite(values)].astype(np.float64, copy=False)
    return float(np.sqrt(finite @ finite / max(1, finite.size))) or 1


def _moved_keeping_ties(values: Array, rounding: float, rng: "np.random.Generator") -> Array:
    """Equal values move together, so the way that the reference breaks an exact tie still counts."""
    hashes = (values.view(np.uint64) >> np.uint64(20)) * (rng.integers(2**63, dtype=np.uint64) | np.uint64(1))
    return np.asarray(values * (1 + TIE_ROUNDINGS * rounding * (hashes / 2.0**63 - 1)))
