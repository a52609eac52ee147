"""The arrays that a workload's functions take and give, described without their values."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from math import prod
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from gridmark.workloads.case import Operand
from gridmark.workloads.dtypes import DTYPES, Array, decoded

# How freely an input's values may be changed. Plain ones may take any value. A pattern, such as a triangle's zeros,
# symmetry or order, survives only scaling. Fixed ones are indices, masks, labels and probabilities.
Structure = Literal["plain", "pattern", "fixed"]
FLOAT = "float"


class Spec(NamedTuple):
    """One input, or one part of the result."""

    name: str
    shape: tuple[int, ...]
    kind: str = FLOAT  # floats are in the case's dtype; anything else is the name of a NumPy dtype
    structure: Structure = "plain"
    typical: float = 1  # the root mean square of a result's elements

    @property
    def is_float(self) -> bool:
        return self.kind == FLOAT

    def operand(self, dtype: str) -> Operand:
        """A scalar is stored as an array of one element."""
        return Operand(self.shape or (1,), DTYPES[dtype].inputs if self.is_float else self.kind)

    def values(self, stored: Array) -> Array:
        """A stored array in its own shape, and in a dtype that NumPy can compute in."""
        is_bfloat16 = self.is_float and stored.dtype == np.uint16
        return (decoded(stored).astype(np.float32) if is_bfloat16 else stored).reshape(self.shape)


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Spec, ...] = ()
    results: tuple[Spec, ...] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)  # the inputs that are not arrays
    flops: int = 0
    takes_tensors: bool = False
    # The float dtypes that the reference returns. NumPy often promotes, so a kernel may return these too.
    returned_dtypes: tuple[str, ...] = ()
    runs_in_float64: bool = True
    is_repeatable: bool = True  # without being reset before each call
    has_hard_inputs: bool = True
    blindness: str = ""  # why no output can be judged, if that is so

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        data = json.loads(text)
        for side in ("inputs", "results"):
            data[side] = tuple(Spec(name, tuple(shape), *rest) for name, shape, *rest in data[side])
        return cls(**data | {"returned_dtypes": tuple(data["returned_dtypes"])})

    @property
    def terms(self) -> int:
        """An estimate of the longest sum: the longest axis, or the number of inputs behind each result."""
        largest_result = max(prod(result.shape) for result in self.results)
        return max(max(*spec.shape, 1, prod(spec.shape) // largest_result) for spec in self.inputs)

    def output(self, dtype: str) -> Operand:
        """Several results lie end to end in one buffer, which holds bytes if their dtypes differ."""
        operands = [result.operand(dtype) for result in self.results]
        if len(operands) == 1:
            return operands[0]
        stored = operands[0].dtype if len({operand.dtype for operand in operands}) == 1 else "uint8"
        return Operand((sum(map(_padded_bytes, operands)) // np.dtype(stored).itemsize,), stored)

    def spans(self, dtype: str) -> list[slice]:
        """Where each result lies in the output, in bytes."""
        operands = [result.operand(dtype) for result in self.results]
        starts = (sum(map(_padded_bytes, operands[:index])) for index in range(len(operands)))
        return [slice(start, start + operand.nbytes) for start, operand in zip(starts, operands, strict=True)]


def _padded_bytes(operand: Operand) -> int:
    """Padding keeps the next result aligned for any dtype."""
    return -(-operand.nbytes // 8) * 8


def structure_of(values: Array) -> Structure:
    if values.dtype.kind != "f" or not np.isfinite(values).all():
        return "fixed"
    sample = values.reshape(-1)[:: values.size // 4096 + 1]
    is_discrete = len(np.unique(sample)) <= min(3, sample.size // 2) or bool((values == np.round(values)).all())
    if is_discrete or not values.ndim or np.allclose(values.sum(axis=-1), 1):
        return "fixed"
    is_square = values.ndim > 1 and values.shape[-1] == values.shape[-2] > 1
    is_symmetric = is_square and np.allclose(np.abs(values), np.abs(values.swapaxes(-1, -2)))
    is_sorted = values.size > 8 and values.shape[-1] > 2 and bool((values[..., 1:] >= values[..., :-1]).all())
    has_zeros = np.count_nonzero(values) < 0.999 * values.size
    return "pattern" if is_symmetric or is_sorted or has_zeros else "plain"
