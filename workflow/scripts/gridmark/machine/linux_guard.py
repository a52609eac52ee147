"""Ending the programs that a worker has started when the worker ends, even by `kill -9`.

The kernel can do that only for a direct child. So a guard waits, in a session of its own, for the worker's end of a
pipe to close. This file is also that guard's script.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

# A variable that marks the worker's descendants, which `timeout`, `mpirun` and the like take out of its process group.
MARK = "GRIDMARK_WORKER"


@cache  # which also keeps the pipe open
def guard_descendants() -> "subprocess.Popen[bytes]":
    mark = os.urandom(16).hex()
    command = [sys.executable, "-I", "-S", __file__, mark, str(os.getpid())]
    guard = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    os.environ[MARK] = mark
    return guard


def _guard(mark: str, worker: str) -> None:
    sys.stdin.read()
    with suppress(ProcessLookupError):
        os.killpg(int(worker), signal.SIGKILL)  # a worker leads its group
    while marked := [int(path.parent.name) for path in Path("/proc").glob("[0-9]*/environ") if _has(path, mark)]:
        for pid in marked:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def _has(variables: Path, mark: str) -> bool:
    try:
        return f"{MARK}={mark}".encode() in variables.read_bytes()
    except OSError:  # another user's process, or one that has ended
        return False


if __name__ == "__main__":
    _guard(*sys.argv[1:])
