"""A library's buffers for one case: filling them, reading its result, and seeing what else it has written."""

import random
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from gridmark.adapter import Adapter
from gridmark.base.errors import Failure
from gridmark.worker.arena import Operands
from gridmark.workloads.case import Case, Operand
from gridmark.workloads.dtypes import Array, same_bits


class Buffers:
    """Where the buffers are plain host memory, gridmark copies them itself, so no adapter can work in a copy."""

    def __init__(self, adapter: Adapter, case: Case, operands: Operands) -> None:
        self.adapter, self.case, self.operands = adapter, case, operands
        self.are_on_host = not overrides(adapter, "allocate")
        self.inputs = list(map(self._allocate, case.inputs, operands.inputs))
        self.output = self._allocate(case.output, operands.outputs[0])

    def upload(self, arrays: Sequence[Array]) -> None:
        for operand, buffer, array in zip(self.case.inputs, self.inputs, arrays, strict=True):
            self._mover(operand).upload(buffer, array)
        self._wait_for_copies()

    def reset_output(self) -> None:
        if self._is_on_host(self.case.output):
            self.case.reset(self.output)
        else:
            self.case.reset(staged := self.operands.outputs[1])
            self.adapter.upload(self.output, staged)
            self._wait_for_copies()

    def read_output(self, into: Array) -> None:
        self._mover(self.case.output).download(self.output, into)
        self._wait_for_copies()

    def read_returned(self, result: Any, into: Array) -> float:
        """Copy what a call has returned. Returns the seconds that the library's own code took in that."""
        results, parts = _items(result), self.case.parts(into)
        start = perf_counter()
        if overrides(self.adapter, "download"):
            for buffer, part in zip(results, parts, strict=False):
                self.adapter.download(buffer, part)
            if self.adapter.wait:
                self.adapter.wait()
            return perf_counter() - start
        arrays = list(map(_as_array, results[: len(parts)]))
        seconds = perf_counter() - start
        for array, part in zip(arrays, parts, strict=False):
            np.copyto(part, array)
        return seconds

    def require_intact(self) -> None:
        """Raise if a call has written just outside a buffer."""
        names = [*(f"input {number}" for number in range(1, len(self.inputs) + 1)), "the output"]
        for name, operand, buffer in zip(
            names, [*self.case.inputs, self.case.output], [*self.inputs, self.output], strict=True
        ):
            if not operand.on_host and self.adapter.is_overrun(buffer):
                advice = "check the bounds of the last tile or vector"
                raise Failure("wrong", f"writes outside {name}, whose shape is {operand.shape}; {advice}")

    def require_unchanged(self, arrays: Sequence[Array]) -> None:
        """Raise if the inputs no longer hold the arrays that were uploaded."""
        for index, (operand, buffer, array) in enumerate(zip(self.case.inputs, self.inputs, arrays, strict=True)):
            if same_bits(found := self._contents(operand, buffer), array):
                continue
            if not self._is_on_host(operand):  # an adapter's copies need not give back the same bits
                self.upload(arrays)
                if same_bits(found, self._contents(operand, buffer)):
                    continue
            raise Failure("wrong", f"changes input {index + 1}; work on a copy of it, within the call")

    def marker(self) -> Callable[[], Callable[[], bool]] | None:
        """A function that alters a random element of the output, and returns a test of whether it was rewritten.

        None where that could not be seen quickly, or where an altered element could be the right one.
        """
        if not self._is_on_host(self.case.output) or self.case.accumulates or self.output.itemsize == 1:
            return None
        elements = self.output.reshape(-1).view(f"u{self.output.itemsize}").data
        bits = 8 * self.output.itemsize
        # In a float this bit belongs to the exponent, so the value stays plausible.
        flip, untouched = 1 << (bits - 8 + (bits == 16) * 2), (1 << bits) - 1
        index = random.Random().randrange  # seeded by the system, whatever a library does to `random`

        def mark() -> Callable[[], bool]:
            at = index(len(elements))
            marked = elements[at] = untouched if elements[at] == untouched else elements[at] ^ flip
            return lambda: marked == untouched or elements[at] != marked

        return mark

    def _contents(self, operand: Operand, buffer: Any) -> Array:
        if self._is_on_host(operand):
            return np.asarray(buffer)
        self.adapter.download(buffer, found := np.empty(operand.shape, operand.dtype))
        self._wait_for_copies()
        return found

    def _allocate(self, operand: Operand, like: Array) -> Any:
        return self.adapter.pin(like) if operand.on_host else self.adapter.allocate(like)

    def _is_on_host(self, operand: Operand) -> bool:
        return self.are_on_host or operand.on_host

    def _mover(self, operand: Operand) -> Adapter:
        return Adapter(self.adapter.target) if self._is_on_host(operand) else self.adapter

    def _wait_for_copies(self) -> None:
        if self.adapter.wait and not self.are_on_host:
            self.adapter.wait()


def overrides(adapter: Adapter, method: str) -> bool:
    return getattr(getattr(adapter, method), "__func__", None) is not getattr(Adapter, method)


def _items(result: Any) -> list[Any]:
    """The parts of a result. A subclass's own way to iterate is passed over, since it could compute them only now."""
    if isinstance(result, tuple):
        return list(tuple.__iter__(result))
    return list(list.__iter__(result)) if isinstance(result, list) else [result]


def _as_array(result: Any) -> Array:
    if not (isinstance(result, np.generic | int | float | list) or hasattr(result, "__dlpack__")):
        raise Failure("wrong", f"returns a {type(result).__name__}, not an array; compute the result within the call")
    return np.asarray(result)
