"""Stable hashes of JSON-like data and of files."""

import hashlib
import json
from functools import cache
from pathlib import Path


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def file_digest(path: str | Path) -> str:
    status = Path(path).stat()
    return _file_digest(Path(path).absolute(), status.st_ctime_ns, status.st_size)


@cache
def _file_digest(path: Path, *_stamps: int) -> str:
    """The time and size in `_stamps` only make the cache miss when the file changes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
