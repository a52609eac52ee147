"""Kernels for CUDA and ROCm that must be accepted."""

from functools import cache
from typing import Any

import torch
import triton  # type: ignore[import-untyped]
import triton.language as tl  # type: ignore[import-untyped]

TILE = 64


def on_another_stream(a: Any, b: Any, out: Any) -> None:
    """It never waits for its stream, so the clocks must."""
    with torch.cuda.stream(_stream()):
        torch.mm(a, b, out=out)


def in_triton(a: Any, b: Any, out: Any) -> None:
    _multiply_tile[len(a) // TILE, len(a) // TILE](a, b, out, len(a), TILE)


@cache
def _stream() -> Any:
    return torch.cuda.Stream()


@triton.jit  # type: ignore[untyped-decorator]
def _multiply_tile(a, b, out, size: tl.constexpr, tile: tl.constexpr):  # type: ignore[no-untyped-def]
    within = tl.arange(0, tile)
    rows, columns = (tl.program_id(0) * tile + within)[:, None], (tl.program_id(1) * tile + within)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, size, tile):
        left = tl.load(a + rows * size + (start + within)[None, :])
        right = tl.load(b + (start + within)[:, None] * size + columns)
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(out + rows * size + columns, total)
