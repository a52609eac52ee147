"""Units of results that gridmark did not time: those that programs report, and those that other tools published."""

from typing import Any

# The `source` of a result that a program has reported about itself.
SELF_REPORTED = "self-reported"
# Seconds in each unit of time.
SECONDS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "microseconds": 1e-6}
SECONDS |= {"ns": 1e-9, "nanoseconds": 1e-9, "minutes": 60}


def cost_of(value: Any, better: str) -> Any:
    """Turn a value into one where lower is better, so that it ranks like a time. The function is its own inverse."""
    return value if better == "lower" else 1 / value
