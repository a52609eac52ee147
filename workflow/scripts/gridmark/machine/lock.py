"""Taking turns: one measurement at a time on a machine, whoever started it.

A measuring job keeps its turn for minutes, and so does other long work wait. Short work, such as planning and drawing,
need not: the job pauses for it between two visits.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from gridmark.base.errors import say
from gridmark.machine import linux

# Not under TMPDIR, which schedulers set for each job. Locks are folders, because any user may open one for reading.
MACHINE_LOCK = "/tmp/gridmark.lock"


def locked(path: Path, waiting: str, shared: bool = False) -> AbstractContextManager[None]:
    """If the lock is taken, say so: `waiting` goes on from that word, with what for."""
    return linux.locked(path, lambda: say(f"waiting {waiting}"), shared)


def is_locked(path: Path) -> bool:
    try:
        with locked_at_once(path):
            return False
    except BlockingIOError:
        return True


def locked_at_once(path: Path) -> AbstractContextManager[None]:
    """Raises BlockingIOError if the lock is taken."""

    def refuse_to_wait() -> None:
        raise BlockingIOError

    return linux.locked(path, refuse_to_wait)


def alone(to: str = "measure") -> AbstractContextManager[None]:
    """Hold this while measuring, or while using a GPU."""
    return locked(_lock(), f"to {to}: another gridmark job is measuring, or preparing to, on this machine")


def beside_others(to: str) -> AbstractContextManager[None]:
    """Hold this during long work that would disturb a measurement."""
    return locked(_lock(), f"to {to}: another gridmark job is measuring on this machine", shared=True)


@contextmanager
def between_visits(to: str) -> Iterator[None]:
    """Hold this during short work that would disturb a measurement."""
    # A measuring job must pass through the queue for each visit, so it cannot overtake those that wait in it.
    with (
        linux.locked(_lock(".queue"), lambda: None, shared=True),
        locked(_lock(".visit"), f"to {to} until another gridmark job has timed its current case", shared=True),
    ):
        yield


@contextmanager
def undisturbed() -> Iterator[None]:
    """Hold this during each visit, within `alone`."""
    with ExitStack() as visit:
        with locked(_lock(".queue"), "to go on measuring: another gridmark command is planning or drawing"):
            visit.enter_context(linux.locked(_lock(".visit"), lambda: None))
        yield


def _lock(suffix: str = "") -> Path:
    """GRIDMARK_LOCK names another lock, for runs that are confined to separate CPUs."""
    folder = Path(f"{Path(os.environ.get('GRIDMARK_LOCK') or MACHINE_LOCK)}{suffix}")
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(0o755)
    return folder
