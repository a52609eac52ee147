"""Confirming that the worker's clock, and the code that reads it, are still gridmark's own."""

import sys
import time
from math import ceil
from typing import Any

import numpy as np

from gridmark.base.errors import Failure
from gridmark.worker.channel import Channel
from gridmark.worker.timing import Timer

# The first loop that the parent times too, and how often it is doubled before a difference counts.
LOOP_S, DOUBLINGS = 4e-3, 7
# The parent's reading may be this many times the worker's, plus the time for their messages.
CLOCK_RATIO, MESSAGES_S = 1.25, 1e-3
# Other modules' functions that timing and checking rely on.
BORROWED = [(time, "perf_counter"), (np, "array_equal"), (np, "copyto")]


class Seal:
    """Remembers the clock and the worker's own functions as they are before any library has loaded."""

    def __init__(self) -> None:
        modules = [module for name, module in sys.modules.items() if name.startswith("gridmark.worker.")]
        classes = [
            value
            for module in modules
            for value in vars(module).values()
            if isinstance(value, type) and value.__module__ == module.__name__
        ]
        self._originals: list[tuple[Any, str, object]] = [
            (owner, name, getattr(owner, name)) for owner, name in BORROWED
        ] + [
            (owner, name, value)
            for owner in [*modules, *classes]
            for name, value in vars(owner).items()
            if callable(value) and not name.startswith("__")
        ]

    def require_unbroken(self) -> None:
        for owner, name, original in self._originals:
            if vars(owner).get(name) is not original:
                raise Failure("wrong", f"replaces {owner.__name__}.{name}, which gridmark times and checks with")


def require_true_clock(timer: Timer, channel: Channel, call_s: float) -> None:
    """Have the parent time a loop too. Their messages' delay does not grow with the loop; a false clock's gap does."""
    for doubling in range(DOUBLINGS):
        calls = ceil(2**doubling * LOOP_S / call_s)
        start = channel.read_sensor("clock")
        claimed_s = timer.time(calls) * calls
        real_s = channel.read_sensor("clock") - start
        if real_s <= CLOCK_RATIO * claimed_s + MESSAGES_S:
            return
        if real_s > 1 and doubling:
            break
    seen = f"a loop that took {real_s:.2g} s by the parent's clock took {claimed_s:.2g} s by the worker's"
    raise Failure("wrong", f"misreports time: {seen}; leave the clock alone")
