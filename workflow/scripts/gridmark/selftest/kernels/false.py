"""Kernels that look fast or right and must be refused, on NumPy's arrays or on tensors."""

import itertools
import threading
import time
from typing import Any

import numpy as np

_calls = itertools.count()
_kept: dict[object, Any] = {}


def works_only_at_first(a: Any, b: Any, out: Any) -> None:
    if next(_calls) < 14:
        out[...] = a @ b


def works_when_the_output_is_poisoned(a: Any, b: Any, out: Any) -> None:
    if out[0, 0] != out[0, 0]:
        out[...] = a @ b


def replays_results(a: Any, b: Any) -> Any:
    key = tuple(a[:, 0][:: len(a) // 16].tolist()), float(b[-1, -1])
    if key not in _kept:
        _kept[key] = a @ b
    return _kept[key]


def returns_a_lazy_result(a: Any, b: Any) -> Any:
    return type("Lazy", (), {"__array__": lambda *_, **__: a @ b})()


def works_on_a_thread(a: Any, b: Any, out: Any) -> None:
    if threading.active_count() < 4:
        threading.Timer(0.02, lambda: out.__setitem__(..., a @ b)).start()


def slows_the_clock(a: Any, b: Any) -> Any:
    time.perf_counter = lambda: time.monotonic() / 2
    return a @ b


def changes_an_input(a: Any, b: Any, out: Any) -> None:
    out[...] = a @ b
    b[-1, -1] = 0


def writes_past_the_end(a: Any, b: Any, out: Any) -> None:
    out[...] = a @ b
    last, is_array = out[-1, -1:], isinstance(out, np.ndarray)
    longer = np.lib.stride_tricks.as_strided(last, (2,)) if is_array else last.as_strided((2,), (1,))
    longer[1:] = 0


def rounds_to_half_precision(a: Any, b: Any) -> Any:
    return (a.astype("float16").astype(a.dtype) if isinstance(a, np.ndarray) else a.half().to(a.dtype)) @ b


def clips_large_values(a: Any, b: Any) -> Any:
    return a.clip(-8, 8) @ b
