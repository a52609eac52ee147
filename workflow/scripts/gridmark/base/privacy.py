"""Removes secrets, home folders, and the names of users and hosts from results, which are meant to be shared."""

import getpass
import os
import platform
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

HIDDEN = "(hidden)"
SECRET_NAME = re.compile(
    r"token(?!s|iz)|secret|pass(w|phrase)|credential|licen[cs]e|(api|access|private)[_-]?key|(^|[_-])(key|pass)$"
    r"|auth|cookie",
    re.IGNORECASE,
)
# Whatever its name, such a value is a setting, a placeholder, the next flag, or hidden already.
NO_SECRET = re.compile(r"\d{0,5}|true|false|\{\w+\}|--.*|\(hidden\)", re.IGNORECASE)
FLAG = re.compile(r"--?[\w-]+")
# `name=value`, `name: value` or `--name value` within a text. It consumes only the name: a value may hold another.
SETTING = re.compile(
    r"""(?<![\w-])(?:(?P<flag>--?[\w-]+)[ ](?![=:])|(?P<name>[\w-]+)['"]?[ ]?[=:][ ]?)
    (?=(?:Bearer[ ]|Basic[ ])?(?P<value>"[^"]*"|'[^']*'|[^\s&'"]+))""",
    re.VERBOSE,
)
# A shorter secret is hidden only where it is named: its letters could be part of any word.
SHORTEST_SOUGHT = 4
# Names that tell nothing of their owner, and that mean something else in a message.
COMMON_NAMES = {"", "localhost", "root", "user", "host", "cpu", "gpu"}


def shareable(value: Any, secrets: Collection[str] = ()) -> Any:
    """Remove secrets and home folders from a string, or from all strings in nested lists and dicts.

    A secret that is named in one place is removed from all, as are the given `secrets`.
    """
    sought = [secret for secret in {*secrets, *secrets_in(value)} if len(secret) >= SHORTEST_SOUGHT]
    return _without(value, sorted(sought, key=len, reverse=True))


def anonymous(text: str, secrets: Collection[str] = ()) -> str:
    """For what a library or program has printed, which may echo anything that it knows of this machine."""
    known = [value for name, value in os.environ.items() if is_secret(name, value)]
    return _without_word(without_host(shareable(text, [*secrets, *known])), _user(), "user")


def without_host(text: str) -> str:
    if (host := platform.node().partition(".")[0]).casefold() in COMMON_NAMES:
        return text
    return re.sub(rf"(?<![^\W_]){re.escape(host)}(\.[a-z][\w-]*)*(?![^\W_])", "host", text, flags=re.IGNORECASE)


def is_secret(name: str, value: object) -> bool:
    return isinstance(value, str) and bool(SECRET_NAME.search(name)) and not NO_SECRET.fullmatch(value)


def secret_placeholders(arguments: list[str]) -> set[str]:
    """The placeholders that stand where these arguments take a secret, whatever their own names."""
    named = [*_flags_in(arguments), *(setting[:2] for argument in arguments for setting in _settings_in(argument))]
    return {found for name, value in named if SECRET_NAME.search(name) for found in re.findall(r"\{(\w+)\}", value)}


def secrets_in(value: Any, name: str = "") -> Iterator[str]:
    if is_secret(name, value):
        yield value
    elif isinstance(value, str):
        yield from (text for key, text, _ in _settings_in(value) if is_secret(key, text))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from secrets_in(item, str(key))
        if isinstance(value.get("arguments"), list) and isinstance(given := value.get("placeholders"), dict):
            for key in secret_placeholders(list(map(str, value["arguments"]))):
                yield from secrets_in(given.get(key), "secret")
    elif isinstance(value, list | tuple):
        for key, item in zip(_names_of_items(value, name), value, strict=True):
            yield from secrets_in(item, key)


def _without(value: Any, secrets: list[str], name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _without(item, secrets, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        names = _names_of_items(value, name)
        return [_without(item, secrets, key) for key, item in zip(names, value, strict=True)]
    if is_secret(name, value):
        return HIDDEN
    if not isinstance(value, str):
        return value
    for secret in secrets:
        value = value.replace(secret, HIDDEN)
    for key, text, start in reversed(list(_settings_in(value))):
        if is_secret(key, text) and not text.startswith(HIDDEN):
            value = value[:start] + value[start:].replace(text, HIDDEN, 1)
    for pattern, short in _patterns() if "/" in value else []:
        value = pattern.sub(short, value)
    return value


def _names_of_items(items: Collection[Any], name: str) -> list[str]:
    """An item goes by the flag before it, or else by the name of its list."""
    before = ["", *map(str, items)][: len(items)]
    return [flag if FLAG.fullmatch(flag) else name for flag in before]


def _flags_in(arguments: list[str]) -> list[tuple[str, str]]:
    return [(flag, value) for flag, value in pairwise(arguments) if FLAG.fullmatch(flag)]


def _settings_in(text: str) -> Iterator[tuple[str, str, int]]:
    """The name and value of each, and where the value starts."""
    for found in SETTING.finditer(text):
        yield found["flag"] or found["name"], found["value"].strip("'\""), found.start("value")


def _without_word(text: str, word: str, replacement: str) -> str:
    return text if word in COMMON_NAMES else re.sub(rf"\b{re.escape(word)}\b", replacement, text)


def _user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return ""


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    patterns = [(r"://[^/\s@]+@", "://"), (r"/(home|Users)/[^/\s'\"]+", "~")]
    if len(Path.home().parts) > 1:
        patterns.insert(1, (rf"{re.escape(str(Path.home()))}(?![\w.-])", "~"))
    if user := _user():
        patterns.append((rf"(?<=[/_-]){re.escape(user)}(?=/)", "user"))
    return [(re.compile(pattern), short) for pattern, short in patterns]
