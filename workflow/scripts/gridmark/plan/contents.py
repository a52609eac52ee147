"""Telling whether files have changed: quickly by their stamps, and surely by a digest of their content."""

import base64
import hashlib
import mmap
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from gridmark.base.digests import digest
from gridmark.base.files import write_whole

# The digest of a file this large is cached by its stamp. PyTorch alone loads several GB.
LARGE_BYTES = 1 << 20
# A line of a wheel's RECORD for a file of a megabyte or more.
LARGE_RECORD = re.compile(r"^(.+),sha256=([\w-]{43}),(\d{7,})$", re.MULTILINE)

# By path: a file's inode, size and times, or None if it is absent.
type Stamps = dict[str, list[int] | None]


def stamps_of(paths: Iterable[str]) -> Stamps:
    stamps: Stamps = dict.fromkeys(paths)
    for path in stamps:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 (five times quicker than Path, on thousands of files)
            stamps[path] = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return stamps


def contents_digest(files: Iterable[str], prefix: str) -> str:
    """One digest of the files' contents, whatever their names. `prefix` is the path of their environment."""
    paths = filter(Path.is_file, {Path(file).resolve() for file in files})
    return digest(sorted({_cached_digest(path, prefix) for path in paths}))


def _cached_digest(path: Path, prefix: str) -> str:
    if path.stat().st_size < LARGE_BYTES:
        return _digest(path, os.fsencode(prefix))
    if recorded := _recorded_digest(path):
        return recorded
    kept = platformdirs.user_cache_path("gridmark") / "digests" / digest(stamps_of([str(path)]), prefix)
    with suppress(OSError):
        return kept.read_text()
    found = _digest(path, os.fsencode(prefix))
    with suppress(OSError):  # a read-only home only makes the next plan slower
        write_whole(kept, found.encode(), durable=True)
    return found


def _recorded_digest(path: Path) -> str | None:
    """The SHA-256 that pip noted as it installed this file, if it is unchanged since. Hashing PyTorch takes 8 s."""
    folders = [parent for parent in path.parents if parent.name == "site-packages"]
    for packages in folders or path.parent.glob("python3.*/site-packages"):  # a wheel may also put files in lib/
        if recorded := _records(packages.resolve(), packages.stat().st_mtime_ns).get(str(path)):
            sha256, size, written_ns = recorded
            if path.stat().st_size == size and path.stat().st_mtime_ns <= written_ns:
                return base64.urlsafe_b64decode(f"{sha256}=").hex()
    return None


@cache
def _records(packages: Path, _changed_ns: int) -> dict[str, tuple[str, int, int]]:
    """By the path of each large file that is installed there: its digest and size, and when they were noted."""
    records = {}
    for record in packages.glob("*.dist-info/RECORD"):
        written_ns = record.stat().st_mtime_ns
        for name, sha256, size in LARGE_RECORD.findall(record.read_text(encoding="utf-8")):
            records[os.path.normpath(packages / name)] = sha256, int(size), written_ns
    return records


def _digest(path: Path, prefix: bytes) -> str:
    """Leave out the environment's path, which conda writes into binaries and pads with zeros."""
    if not path.stat().st_size:
        return ""
    hasher, start = hashlib.sha256(), 0
    with (
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        memoryview(data) as view,
    ):
        for found in re.finditer(re.escape(prefix) + rb"([^\0]*)\0*", data):
            hasher.update(view[start : found.start()])
            hasher.update(found[1].replace(prefix, b""))
            start = found.end()
        hasher.update(view[start:])
    return hasher.hexdigest()
