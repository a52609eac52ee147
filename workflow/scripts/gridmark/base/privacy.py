"""Removes user names, home folders and secrets from results, which are meant to be shared."""

import getpass
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

SECRET_NAME = re.compile(r"token(?!s|iz)|secret|passw|credential|licen[cs]e|(api|access|private)_?key|_key$|auth", re.I)
HIDDEN = "(hidden)"


def shareable(value: Any) -> Any:
    """Remove private details from a string, or from all strings in nested lists and dicts."""
    if isinstance(value, dict):
        return {
            name: HIDDEN if isinstance(item, str) and SECRET_NAME.search(name) else shareable(item)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return list(map(shareable, value))
    if isinstance(value, str) and "/" in value:
        for pattern, short in _patterns():
            value = pattern.sub(short, value)
    return value


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    patterns = [(r"://[^/\s@]+@", "://"), (r"/(home|Users)/[^/\s'\"]+", "~")]
    if len(Path.home().parts) > 1:
        patterns.insert(1, (rf"{re.escape(str(Path.home()))}(?![\w.-])", "~"))
    with suppress(KeyError, OSError):  # a container's user may have no name
        patterns.append((rf"(?<=[/_-]){re.escape(getpass.getuser())}(?=/)", "user"))
    return [(re.compile(pattern), short) for pattern, short in patterns]
