"""Formats numbers, times and ratios for display."""

import math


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
    place = math.floor(math.log10(half))
    if half < 3 * 10.0**place:
        place -= 1
    place = min(place, math.floor(math.log10(value)))
    step, decimals = 10.0**place, max(0, -place)
    return f"{round(value / step) * step:,.{decimals}f}", f"{math.ceil(half / step - 1e-9) * step:,.{decimals}f}"


def plus_minus(value: str, half: str) -> str:
    """Join the two strings that `supported` returns."""
    return f"{value} ± {half}" if half else value


def times(ratio: float | None) -> str:
    return "–" if ratio is None or math.isnan(ratio) else f"{rounded(ratio, 3 if ratio >= 0.995 else 2)}×"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
