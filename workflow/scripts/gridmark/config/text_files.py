"""The text of a user's file."""

from math import inf
from pathlib import Path

from gridmark.base.errors import InputError

# What editors and Excel write. The first that can decode a file is taken; UTF-16 and UTF-32 need their byte-order mark.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
MIB = 1 << 20


def read_file(path: Path, largest_mib: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(largest_mib * MIB + 1)
        if len(content) > largest_mib * MIB:
            raise ValueError(f"the file is larger than the limit of {largest_mib} MiB")
        return decoded(content)
    except (OSError, ValueError) as error:
        raise InputError(f"{shown(path)}: {getattr(error, 'strerror', error)}") from error


def decoded(content: bytes) -> str:
    """Raises ValueError for what is no text."""
    from charset_normalizer import from_bytes

    # Its own ranking is by how much a text looks like prose, and garbles about 1% of short UTF-8 tables.
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=inf, preemptive_behaviour=False)
    reading = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    if reading is None or "\0" in (text := str(reading).strip("\ufeff\0\x1a")):
        raise ValueError("this is not a text file; save it as UTF-8, and a spreadsheet as CSV")
    return text


def shown(path: Path) -> str:
    """A path for a message: relative if it is inside the working folder, otherwise absolute."""
    whole = path.resolve()
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)
