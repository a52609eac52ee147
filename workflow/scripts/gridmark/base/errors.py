"""What can go wrong: bad input, which stops a run, and failures of a library, which are data."""

import difflib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import NoReturn

# The statuses of cases that were not attempted. They do not count as a library's failures.
NOT_RUN = ("unsupported", "unavailable")
LONGEST_MESSAGE = 1500
# difflib is slow, so the nearest name is sought among this many, by this many letters of each.
MOST_COMPARED, LONGEST_COMPARED = 2000, 100


class InputError(Exception):
    """Bad input that the user must fix. It is shown as one message, with no traceback."""


def say(text: str) -> None:
    sys.stdout.flush()
    sys.stderr.write(f"gridmark: {text}\n")  # in one piece, or the lines of parallel jobs would run together


def stop(problem: object, status: int = 2) -> NoReturn:
    say(f"error: {problem}")
    sys.exit(status)


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    """Turn bad input, or a folder that cannot be written, into one message and the exit status 2."""
    try:
        yield
    except InputError as error:
        stop(error)
    except OSError as error:
        stop(f"{error.filename}: {error.strerror}" if error.filename else error)


class Failure(Exception):
    """A case that gets a status other than `ok`."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status
        self.reason = reason


class Unsupported(Failure):
    """The library cannot do this work on this device, or not in the way that was asked."""

    def __init__(self, reason: str) -> None:
        super().__init__("unsupported", reason)


class Unavailable(Failure):
    """The library or its driver is not installed. The reason says how to get it."""

    def __init__(self, reason: str) -> None:
        super().__init__("unavailable", reason)


def nearest(name: str, valid: Iterable[str], aliases: Mapping[str, str] = {}, cutoff: float = 0) -> str | None:
    """The valid name most like `name`. An alias stands for the name that it maps to."""
    compared = islice(valid, MOST_COMPARED)
    spellings = {**aliases, **{candidate[:LONGEST_COMPARED].casefold(): candidate for candidate in compared}}
    letters = sorted(name := name[:LONGEST_COMPARED].casefold())
    # Prefer a name with the same letters: difflib scores swapped letters low in a short name.
    anagrams = [spelling for spelling in spellings if sorted(spelling) == letters]
    matches = difflib.get_close_matches(name, anagrams or spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None


def shortened(message: str) -> str:
    """A message that quotes a huge value keeps its two ends."""
    half = LONGEST_MESSAGE // 2
    return message if len(message) <= LONGEST_MESSAGE else f"{message[:half]} ... {message[-half:]}"


def unknown(kind: str, name: object, valid: Iterable[str], aliases: Mapping[str, str] = {}) -> str:
    """The message for a name that does not exist."""
    names = list(dict.fromkeys(valid))
    if not names:
        return f"unknown {kind} {name!r}; there is none to choose from"
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return f"unknown {kind} {name!r}; the nearest is {nearest(str(name), names, aliases)!r} (valid: {listed})"
