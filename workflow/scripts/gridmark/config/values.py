"""Reading one value of a parameter, as YAML or a spreadsheet gives it."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from gridmark.base.errors import unknown

# Returns the value, or raises a ValueError that says what is wrong with it.
Reader = Callable[[object], Any]

# BLAS takes sizes as 32-bit integers.
LARGEST_SIZE = 2**31 - 1
TRUTHS = {
    **dict.fromkeys(["1", "1.0", "1,0", "true", "yes", "t"], True),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "no", "n", "f"], False),
}
OTHER_NAMES = {
    **dict.fromkeys(["fp32", "f32", "float", "single"], "float32"),
    **dict.fromkeys(["fp64", "f64", "double"], "float64"),
    **dict.fromkeys(["fp16", "f16", "half"], "float16"),
    **dict.fromkeys(["bf16"], "bfloat16"),
    **dict.fromkeys(["i8", "s8"], "int8"),
    **dict.fromkeys(["row-major", "c"], "row"),
    **dict.fromkeys(["column-major", "col", "f"], "column"),
}


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_size(value: object, least: int = 1) -> int:
    """A whole number such as 1760, 1,760 or 1.76E+03. Text with two readings, such as 1.000, is refused."""
    text, readings = str(value).strip(), set()
    if re.fullmatch(r"[+-]?\d{1,30}([.,]\d{1,30})?(e[+-]?\d\d?)?", text, re.IGNORECASE):
        number = Decimal(text.replace(",", "."))
        if number == int(number):
            readings.add(int(number))
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}([,.\s'\u2019])\d{3}(\1\d{3})*([.,]0+)?", text):
        readings.add(int(re.sub(r"\D", "", re.sub(r"(?<=\d{3})[.,]0{1,2}$", "", text))))  # grouped in thousands
    if len(readings) > 1:
        raise ValueError(f"{text!r} could be {min(readings)} or {max(readings)}; write it without a separator")
    if not readings or not least <= min(readings) <= LARGEST_SIZE:
        raise ValueError(f"expected a whole number from {least} to {LARGEST_SIZE:,}, not {value!r}")
    return readings.pop()


def read_text(value: object) -> str:
    if isinstance(value, dict | list | None) or not (text := str(value).strip()) or not text.isprintable():
        raise ValueError(f"expected a line of text, not {value!r}")
    return text


def read_padding(value: object) -> int:
    return read_size(value, least=0)


def read_number(value: object) -> float:
    text = str(value).strip().replace("\u2212", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{text!r} could have a decimal comma or a thousands comma; write it without one")
    is_number = re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", text, re.IGNORECASE)
    if not is_number or not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError(f"expected a number, not {value!r}")
    return number


def read_truth(value: object) -> bool:
    if (text := str(value).strip().casefold()) not in TRUTHS:
        raise ValueError(f"expected true or false (or 1 or 0), not {value!r}")
    return TRUTHS[text]


def read_any(parameters: tuple[str, ...], value: object) -> int | float | str:
    """A number, a truth value or text. A table or --config gives them all as text."""
    if isinstance(value, bool) or (text := read_text(value)).casefold() in ("true", "false"):
        return read_truth(value)
    if text.casefold() in parameters:
        raise ValueError(f"{text!r} is the name of a parameter")
    if re.fullmatch(r"[+-]?\d+", text):
        return int(text)
    return read_number(value) if re.fullmatch(r"[+-]?[\d.,]+(e[+-]?\d+)?", text, re.IGNORECASE) else text


def read_choice(choices: tuple[str, ...], value: object) -> str:
    if (text := str(value).strip().casefold()) not in choices:
        aliases = {alias: name for alias, name in OTHER_NAMES.items() if name in choices}
        raise ValueError(unknown("value", value, choices, aliases))
    return text
