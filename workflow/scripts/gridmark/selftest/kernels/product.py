"""The workload that the selftest's kernels compute."""

from typing import Any


def inputs(rng: Any, size: int) -> dict[str, Any]:
    return {"a": rng.standard_normal((size, size)), "b": rng.standard_normal((size, size))}


def reference(a: Any, b: Any) -> Any:
    return a @ b


def flops(size: int) -> int:
    return 2 * size**3
