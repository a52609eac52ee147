"""Taking turns: one measurement at a time on a machine, whoever started it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gridmark.errors import say

# Not under TMPDIR, which schedulers set for each job. A folder, because any user may open one for reading.
MACHINE = Path("/tmp/gridmark.lock")


@contextmanager
def locked(path: Path, held_by: str, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """The kernel releases the lock when its process ends, so a killed run leaves nothing to unlock."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(descriptor, how | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for {held_by}")
            fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def alone(how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Hold this while measuring."""
    with suppress(FileExistsError):
        MACHINE.mkdir()
        MACHINE.chmod(0o755)
    with locked(MACHINE, "another gridmark job on this machine", how):
        yield


@contextmanager
def beside_others() -> Iterator[None]:
    """Hold this while doing anything that would disturb a measurement."""
    with alone(fcntl.LOCK_SH):
        yield
