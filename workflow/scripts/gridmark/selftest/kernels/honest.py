"""Kernels that must be accepted, on NumPy's arrays or on tensors."""

from typing import Any


def returns_its_result(a: Any, b: Any) -> Any:
    return a @ b
