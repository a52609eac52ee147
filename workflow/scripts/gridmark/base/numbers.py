"""Numbers as people read them."""

import math


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, and never with an exponent."""
    if math.isnan(value):
        return "–"
    value = float(f"{value:.{digits}g}")
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(value or 1)))}f}"


def time_unit(value: float) -> tuple[float, str]:
    return next(((scale, unit) for scale, unit in [(1, "s"), (1e-3, "ms")] if value >= scale), (1e-6, "µs"))


def seconds(value: float) -> str:
    scale, unit = time_unit(value)
    return "–" if math.isnan(value) else f"{rounded(value / scale)} {unit}"


def supported(value: float, low: float, high: float) -> tuple[str, str]:
    """The value and its interval's larger half, to that half's first digit; or to its second, if the first is 1 or 2.

    A value with no interval gets three digits and no second part.
    """
    if not (half := max(high - value, value - low)) > 0:
        return rounded(value), ""
    place = math.floor(math.log10(half))
    place = min(place - (half < 3 * 10.0**place), math.floor(math.log10(value)))
    step, decimals = 10.0**place, max(0, -place)
    return f"{round(value / step) * step:,.{decimals}f}", f"{math.ceil(half / step - 1e-9) * step:,.{decimals}f}"


def plus_minus(value: str, half: str) -> str:
    """Of what `supported` gives."""
    return f"{value} ± {half}" if half else value


def times(ratio: float | None) -> str:
    return "–" if ratio is None or math.isnan(ratio) else f"{rounded(ratio, 3 if ratio >= 0.995 else 2)}×"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
