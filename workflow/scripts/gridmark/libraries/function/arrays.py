"""Giving a plain function NumPy arrays, and refusing a result that is not the array it should be."""

import sys
from typing import Any

import numpy as np

from gridmark.adapter import Adapter
from gridmark.base.errors import Failure
from gridmark.models.workload_files import as_array, is_tensor
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array
from gridmark.workloads.functions import FunctionCase


class Arrays(Adapter):
    case: FunctionCase
    device: Any = None  # as PyTorch names it, for tensors

    def begin(self, case: Case) -> None:
        assert isinstance(case, FunctionCase)
        self.case = case

    def given(self, buffer: Any) -> Any:
        """A buffer as the function gets it."""
        return buffer

    def parts(self, case: FunctionCase, output: Any) -> list[Any]:
        """What the function gets as `out`: a view of the output buffer for each result."""
        parts = zip(case.signature.results, case.parts(output), strict=True)
        return [self.given(part).reshape(spec.shape) for spec, part in parts]

    def download(self, buffer: Any, array: Array) -> None:
        if is_tensor(buffer) and type(buffer) is sys.modules["torch"].Tensor:
            buffer = as_array(buffer)
        # A subclass could put off its work until it is read, which is after the clock has stopped.
        if type(buffer) not in (np.ndarray, float, int, bool) and not _is_numpy_scalar(buffer):
            raise self.not_an_array(buffer)
        result = np.asarray(buffer)
        self.require_like(array, result.shape, None if type(buffer) is float else result.dtype.name)
        with np.errstate(over="ignore"):
            np.copyto(array, result, casting="unsafe")

    def not_an_array(self, result: object) -> Failure:
        if result is None:
            return Failure("wrong", "returned None; return the result, or write it to an argument named `out`")
        return Failure("wrong", f"returned a {type(result).__name__}, not a plain array or tensor")

    def require_like(self, array: Array, shape: tuple[int, ...], dtype: str | None) -> None:
        """Integers may have any width. Floats have the case's dtype, or one that the reference itself returns."""
        if (shape or (1,)) != array.shape:
            raise Failure("wrong", f"returned the shape {shape}, where the reference returns {array.shape}")
        is_float = array.dtype.kind == "f" or (array.dtype == np.uint16 and self.case.dtype == "bfloat16")
        if dtype in (None, array.dtype.name):
            return
        if is_float and dtype not in (self.case.dtype, *self.case.signature.returned_dtypes):
            raise Failure("wrong", f"returned {dtype}, not {self.case.dtype}")
        if not is_float and not (array.dtype.kind in "iu" and "int" in str(dtype)):
            raise Failure("wrong", f"returned {dtype}, not {array.dtype}")


def _is_numpy_scalar(value: object) -> bool:
    return isinstance(value, np.generic) and type(value) is value.dtype.type
