"""Taking turns: one measurement at a time on a machine, whoever started it."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from gridmark.base.errors import say
from gridmark.machine import linux

# Not under TMPDIR, which schedulers set for each job. A folder, because any user may open one for reading.
MACHINE_LOCK = "/tmp/gridmark.lock"


def locked(path: Path, held_by: str, shared: bool = False) -> AbstractContextManager[None]:
    return linux.locked(path, lambda: say(f"waiting for {held_by}"), shared)


@contextmanager
def alone(shared: bool = False) -> Iterator[None]:
    """Hold this while measuring. GRIDMARK_LOCK names another lock, for runs that are confined to separate CPUs."""
    folder = Path(os.environ.get("GRIDMARK_LOCK") or MACHINE_LOCK)
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(0o755)
    with locked(folder, "another gridmark job on this machine", shared):
        yield


def beside_others() -> AbstractContextManager[None]:
    """Hold this while doing anything that would disturb a measurement."""
    return alone(shared=True)
