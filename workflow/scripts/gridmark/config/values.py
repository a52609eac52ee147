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
    **dict.fromkeys(["1", "1.0", "1,0", "true", "yes", "y", "on", "t"], True),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "no", "n", "off", "f"], False),
}
# Text to most readers, and truth values to YAML 1.1.
DOUBTFUL_TRUTHS = ("yes", "no", "on", "off")
WHOLE_NUMBER = re.compile(r"[+-]?(\d+(_\d+)*|0x[0-9a-f]+)", re.IGNORECASE | re.ASCII)
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?\.inf", re.IGNORECASE | re.ASCII)
# In a list of numbers: items that are joined as the thousands of one number would be.
THOUSANDS = re.compile(r"(?<![^,; ])[1-9]\d{0,2}(,\d{3})+(?![^,; ])")
OTHER_NAMES = {
    **dict.fromkeys(["fp32", "f32", "float", "single"], "float32"),
    **dict.fromkeys(["fp64", "f64", "double"], "float64"),
    **dict.fromkeys(["fp16", "f16", "half"], "float16"),
    **dict.fromkeys(["bf16"], "bfloat16"),
    **dict.fromkeys(["i8", "s8"], "int8"),
    **dict.fromkeys(["row-major", "c"], "row"),
    **dict.fromkeys(["column-major", "col", "f"], "column"),
}


class Quoted(str):
    """Text that was written in quotes. Where no type is declared, it stays text."""


class Word:
    """The type of a parameter whose default is a word, such as "auto". It may well take numbers too."""


def type_of_default(default: object) -> type | None:
    if isinstance(default, str):
        return str if NUMBER.fullmatch(default) else Word
    return type(default) if isinstance(default, int | float) else None


def can_read(read: Reader, value: object) -> bool:
    try:
        read(value)
    except ValueError:
        return False
    return True


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_size(value: object, least: int = 1) -> int:
    """A whole number such as 1760, 1,760 or 1.76E+03. Text with two readings, such as 1.000, is refused."""
    text, readings = str(value).strip(), set()
    if len(text) < 30 and WHOLE_NUMBER.fullmatch(text):
        readings.add(_whole_number(text))
    elif re.fullmatch(r"[+-]?\d{1,30}([.,]\d{1,30})?(e[+-]?\d\d?)?", text, re.IGNORECASE):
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


def check_commas(items: str) -> None:
    """Refuse the text of a list if a comma in it may be part of a value, as in `512, 1,760` or `512,1,024`.

    The signs are a leading zero, or spaces after the other commas. So `64,128,256` is three numbers.
    """
    for found in THOUSANDS.finditer(items):
        if ",0" in found[0] or ", " in items:
            raise ValueError(_one_or_several(found[0]))
    # Likewise a decimal comma, as in `0,5, 1`, and one that belongs to a program's argument, as in `-c, 2,3`.
    pattern = r"[^,; ]*\d,\d[^,; ]*" if re.search(r"(^|[,; ])-+[a-z]", items) else r"(?<![^; ])0,\d+(?!,\d)"
    if ", " in items and (joined := re.search(pattern, items[:10_000])):
        advice = "put it in quotes if it is one value, or a space after its comma if it is two"
        raise ValueError(f"{joined[0]} could be one value or two; {advice}")


def check_not_a_list(value: object) -> None:
    """In a suite, 128,256 may be a list that lacks its brackets. A table's cell has no such second reading."""
    if type(value) is str and re.fullmatch(r"[1-9]\d{0,2}([, ][1-9]\d\d)+", value):
        raise ValueError(_one_or_several(value))


def _one_or_several(text: str) -> str:
    parts = re.split("[, ]", text)
    return f"{text} could be one number or {len(parts)}; write {''.join(parts)}, or the list [{', '.join(parts)}]"


def read_text(value: object) -> str:
    if isinstance(value, dict | list | None) or not (text := str(value).strip()) or not text.isprintable():
        raise ValueError(f"expected a line of text, not {value!r}")
    return text


def read_padding(value: object) -> int:
    return read_size(value, least=0)


def read_number(value: object) -> float:
    text = str(value).strip().replace("\u2212", "-")
    if grouped := re.fullmatch(r"[+-]?[1-9]\d{0,2}([,.])\d{3}(\1\d{3})*(?!\1)[.,]\d+", text):  # as 1,234.5 is
        text = text.replace(grouped[1], "")
    elif re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{text!r} could have a decimal comma or a thousands comma; write it without one")
    is_number = re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", text, re.IGNORECASE)
    if not is_number or not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError(f"expected a number, not {value!r}")
    return number


def read_truth(value: object) -> bool:
    if (text := str(value).strip().casefold()) not in TRUTHS:
        raise ValueError(f"expected true or false (or 1 or 0), not {value!r}")
    return TRUTHS[text]


def read_as(kind: type | None, value: Any) -> Any:
    """A value for the user's own code, which declares its type or does not. Lists and mappings keep their form.

    A declared number is no limit, since Python code that has the default 1 may well take 0.5 or "auto".
    """
    if isinstance(value, list):
        return [read_as(kind, item) for item in value]
    if isinstance(value, dict):
        return {key: read_as(None, item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if kind is bool and value.casefold() in TRUTHS:
        return read_truth(value)
    if kind is str or (isinstance(value, Quoted) and kind in (None, Word)):
        return str(value)
    if kind is Word and value.casefold() in DOUBTFUL_TRUTHS:
        return value
    if kind is Word and re.fullmatch(r"0\d+|\d+\.\d+0", value):
        raise ValueError(f"{value} could be text or a number; write {float(value):g}, or in YAML '{value}' in quotes")
    if value.casefold() in DOUBTFUL_TRUTHS:
        truth = str(read_truth(value)).lower()
        raise ValueError(f"{value} could be text or {truth}; write {truth}, or in YAML '{value}' in quotes")
    if value.casefold() in ("true", "false"):
        return read_truth(value)
    if WHOLE_NUMBER.fullmatch(value):
        return _whole_number(value)
    return float(value.casefold().replace(".inf", "inf")) if NUMBER.fullmatch(value) else str(value)


def read_any(parameters: tuple[str, ...], kind: type | None, value: object) -> int | float | str:
    """A parameter of a user's workload: a number, a truth value or text. `kind` is that of its default."""
    text = read_text(value)
    if text.casefold() in parameters and not isinstance(value, Quoted):
        raise ValueError(f"{text!r} is the name of a parameter")
    found: int | float | str = read_as(kind, value if isinstance(value, Quoted | int | float) else text)
    if isinstance(found, float):
        return read_number(found)  # which must be finite
    is_settled = kind is str or isinstance(value, Quoted) or not isinstance(found, str)
    if is_settled or not re.fullmatch(r"[+-]?[\d.,]*,[\d.,]+(e[+-]?\d+)?", text, re.IGNORECASE):
        return found
    return read_number(value)  # with a decimal comma


def _whole_number(text: str) -> int:
    return int(text, 16 if "x" in text.casefold() else 10)


def read_choice(choices: tuple[str, ...], value: object) -> str:
    if (text := str(value).strip().casefold()) not in choices:
        aliases = {alias: name for alias, name in OTHER_NAMES.items() if name in choices}
        raise ValueError(unknown("value", value, choices, aliases))
    return text
