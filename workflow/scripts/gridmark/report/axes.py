"""Scales and axes: their ranges, and ticks that are few enough to read."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gridmark.report.style import LINE, Spec

# An interval widens its axis by at most this factor beyond the values. The rest is cut off.
LONGEST_REACH = 1.6
# Values that span more than this factor get a logarithmic axis.
WIDEST_LINEAR = 25
# Each makes a label of `datum.value`.
NUMBER = "datum.value < 1e6 && datum.value >= 1e-3 ? format(datum.value, ',~r') : format(datum.value, '~s')"
SHORT, PLAIN, POWER = (f"format(datum.value, '{form}')" for form in ["~s", "~r", ".0e"])
TIMES, PERCENT = f"{NUMBER.join('()')} + '×'", "format(datum.value, '.0%')"
TIME = f"datum.value > 0 && datum.value < 1 ? replace({SHORT}, /(\\D)$/, ' $1s') : {PLAIN} + ' s'"


def reach(values: pd.Series, *ends: pd.Series) -> list[float]:
    """The least and greatest value to show of these results and the ends of their intervals."""
    least, most = values.min(), values.max()
    return [
        max(least / LONGEST_REACH, np.nanmin([least, *(end.min() for end in ends)])),
        min(most * LONGEST_REACH, np.nanmax([most, *(end.max() for end in ends)])),
    ]


def log_axis(title: str | None, *values: Any, labels: str = NUMBER, ticks: Sequence[float] = ()) -> Spec:
    """A logarithmic channel, without its field, that leaves a little margin around the values."""
    known = _known(values)
    margin = max(1.06, (known.max() / known.min()) ** 0.05)
    low, high = known.min() / margin, known.max() * margin
    decades = math.log10(high / low)
    steps = (1,) if decades > 2.5 else (1, 2, 5) if decades > 0.8 else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1, 1 + int(decades // 7))
    usual = [tick for power in powers for step in steps if low <= (tick := float(f"{step}e{power}")) <= high]
    ticks = ticks or (usual if len(usual) > 1 else [tick for tick in _even_ticks(low, high) if tick >= low])
    return _channel(title, "log", low, high, ticks, labels)


def linear_axis(title: str | None, *values: Any, labels: str = NUMBER, ticks: Sequence[float] = ()) -> Spec:
    """From zero, or around the `ticks` if there are any."""
    known = _known(values)
    if ticks:
        margin = 0.05 * (known.max() - known.min()) or 1
        return _channel(title, "linear", known.min() - margin, known.max() + margin, ticks, labels)
    return _channel(title, "linear", 0, 1.08 * known.max(), _even_ticks(0, 1.08 * known.max()), labels)


def scale_for(*values: Any) -> str:
    """Linear, unless that would flatten the small values."""
    known = _known(values)
    return "log" if known.max() > WIDEST_LINEAR * known.min() else "linear"


def value_axis(title: str, scale: str | None, *values: Any, labels: str = NUMBER) -> Spec:
    return (log_axis if (scale or scale_for(*values)) == "log" else linear_axis)(title, *values, labels=labels)


def named_axis(title: str | None, labels: Sequence[str], is_vertical: bool = False, **axis: Any) -> Spec:
    """A channel on which the label with index i, which may have several lines, stands at the value i."""
    lines = f"{json.dumps([label.split(chr(10)) for label in labels])}[datum.value]"
    channel = _channel(title, "linear", -0.5, len(labels) - 0.5, range(len(labels)), lines)
    channel["axis"] |= {"grid": False, "ticks": False, "labelPadding": 3, "labelOverlap": False, **axis}
    if is_vertical:
        channel["scale"]["reverse"] = True
        channel["axis"]["labelOffset"] = {"expr": f"(1 - length({lines})) * {LINE / 2}"}
    return channel


def with_room_below(channel: Spec, share: float) -> Spec:
    """Leave this share of the axis empty at its low end."""
    (low, high), growth = channel["scale"]["domain"], share / (1 - share)
    low = low / (high / low) ** growth if channel["scale"]["type"] == "log" else low - (high - low) * growth
    return channel | {"scale": channel["scale"] | {"domain": [low, high]}}


def value_at(channel: Spec, share: Any) -> Any:
    """The value that lies this share of the way along an axis."""
    low, high = channel["scale"]["domain"]
    return low * (high / low) ** share if channel["scale"]["type"] == "log" else low + (high - low) * share


def _known(values: Sequence[Any]) -> np.ndarray:
    numbers = np.concatenate([pd.Series(part).to_numpy(float, na_value=np.nan) for part in values])
    return numbers[np.isfinite(numbers)]


def _even_ticks(low: float, high: float) -> list[float]:
    """At most six, at round values."""
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(factor * power for factor in (1, 2, 5, 10) if (high - low) / (factor * power) < 6)
    return [float(f"{index * step:.6g}") for index in range(math.floor(low / step), math.floor(high / step) + 1)]


def _channel(title: str | None, scale: str, low: float, high: float, ticks: Sequence[float], labels: str) -> Spec:
    return {
        "type": "quantitative",
        "title": title,
        "scale": {"type": scale, "domain": [float(low), float(high)], "nice": False, "padding": 0, "clamp": True}
        | ({"zero": False} if scale == "linear" else {}),
        "axis": {"values": list(map(float, ticks)), "labelExpr": labels, "labelOverlap": "greedy", "labelFlush": False},
    }
