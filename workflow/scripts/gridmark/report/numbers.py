"""Numbers as people read them."""

import math


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, and never with an exponent."""
    if math.isnan(value):
        return "–"
    value = float(f"{value:.{digits}g}")
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(value or 1)))}f}"


def seconds(value: float) -> str:
    scale, unit = next(((scale, unit) for scale, unit in [(1, "s"), (1e-3, "ms")] if value >= scale), (1e-6, "µs"))
    return f"{rounded(value / scale)} {unit}"


def times(ratio: float | None) -> str:
    return "–" if ratio is None or math.isnan(ratio) else f"{rounded(ratio, 3 if ratio >= 0.995 else 2)}×"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
