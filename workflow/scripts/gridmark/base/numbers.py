"""Formats numbers, times and ratios for display."""

import math
from collections.abc import Callable

# "±" suits an interval whose longer side is at most this many times its shorter.
LOPSIDED = 1.25


def rounded(value: float, digits: int = 3) -> str:
    """Round to `digits` significant digits, without an exponent."""
    if math.isnan(value):
        return "–"
    value = float(f"{value:.{digits}g}")
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(value or 1)))}f}"


def time_unit(value: float) -> tuple[float, str]:
    """The unit to show this many seconds in: its length in seconds, and its symbol."""
    if value >= 1:
        return 1, "s"
    return (1e-3, "ms") if value >= 1e-3 else (1e-6, "µs")


def seconds(value: float) -> str:
    scale, unit = time_unit(value)
    return "–" if math.isnan(value) else f"{rounded(value / scale)} {unit}"


def supported(value: float, low: float, high: float) -> tuple[str, str]:
    """Format a value and its interval's larger half-width, with only the digits that the interval supports.

    Both are rounded to the half-width's first digit, or to its second if the first is 1 or 2. A value with no interval
    gets three digits and an empty half-width.
    """
    half = max(high - value, value - low)
    if not half > 0:  # zero or NaN
        return rounded(value), ""
    place = _place(value, half)
    return _at(value, place), _at(half, place, math.ceil)


def with_interval(value: float, low: float, high: float) -> str:
    """As in 1.23 ± 0.05. An interval whose sides differ by more than a quarter is given by its ends."""
    if max(high - value, value - low) > LOPSIDED * min(high - value, value - low):
        return "{} ({} to {})".format(*with_ends(value, low, high))
    return " ± ".join(filter(None, supported(value, low, high)))


def with_ends(value: float, low: float, high: float) -> tuple[str, str, str]:
    """A value and its interval's ends, to the digits that the shorter side supports. The ends are rounded outwards."""
    if not (side := min(high - value, value - low)) > 0:
        return rounded(value), rounded(low), rounded(high)
    return (
        _at(value, _place(value, side)),
        _at(low, _place(low, side), math.floor),
        _at(high, _place(value, side), math.ceil),
    )


def ratios(middle: float, low: float, high: float) -> tuple[str, str, str]:
    """A ratio and its interval's ends, with enough digits to show on which side of 1 each end lies."""
    for digits in range(3, 7):
        if all(end == 1 or float(f"{end:.{digits}g}") != 1 for end in (low, high)):
            break
    return rounded(middle, digits), rounded(low, digits), rounded(high, digits)


def _place(value: float, uncertainty: float) -> int:
    """The power of ten of the last digit worth showing: the uncertainty's first, or its second after a 1 or 2."""
    place = math.floor(math.log10(uncertainty))
    return min(place - (uncertainty < 3 * 10.0**place), math.floor(math.log10(value)))


def _at(value: float, place: int, whole: Callable[[float], int] = round) -> str:
    step = 10.0**place
    return f"{whole(round(value / step, 9)) * step:,.{max(0, -place)}f}"


def times(ratio: float | None) -> str:
    return "–" if ratio is None or math.isnan(ratio) else f"{rounded(ratio, 3 if ratio >= 0.995 else 2)}×"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
