"""Asking a worker what is installed, so that planning itself loads no library.

An answer is kept until one of the files behind it changes, which makes a rerun with nothing to do quick.
"""

import hashlib
import json
import mmap
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from gridmark.base.digests import digest
from gridmark.base.errors import Failure
from gridmark.base.files import write_whole
from gridmark.machine import host
from gridmark.machine.lock import alone
from gridmark.machine.workers import Worker, tidy

SEARCH_PATHS = ["LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"]
WORKER_CODE = Path(__file__).parents[1] / "worker"

Stamps = dict[str, list[int] | None]


@dataclass(frozen=True)
class Probe:
    python: str
    request: Mapping[str, Any]
    variables: Mapping[str, str]
    cpus: Sequence[int]
    # Files that the answer depends on even if the worker dies before it can name them.
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Answer:
    status: str
    reason: str | None
    result: Any
    contents: str  # a digest of the files that were loaded
    files: Stamps  # how each of them looked
    surroundings: Stamps  # and each place where others could appear
    prefix: str  # of the environment

    def still_holds(self) -> bool:
        """A file may be touched, or built again by its own adapter, and still be the same."""
        return _are_current(self.files) or _contents(self.files, self.prefix) == self.contents


def ask(probes: Sequence[Probe], timeout: float, afresh: bool = False, retry: bool = False) -> list[Answer]:
    """`afresh` trusts nothing that is remembered, and `retry` no failure."""
    known = [None if afresh else _recall(probe) for probe in probes]
    answers = [None if retry and each and each.status != "ok" else each for each in known]
    if not all(answers):
        with alone(), ThreadPoolExecutor(len(host.usable_cpus())) as pool:
            return list(pool.map(lambda probe, known: known or _run(probe, timeout), probes, answers))
    return list(filter(None, answers))


def _are_current(stamps: Stamps) -> bool:
    return _stamps(stamps) == stamps


def _run(probe: Probe, timeout: float) -> Answer:
    with Worker(probe.python, probe.variables, probe.cpus) as worker:
        worker.send({**probe.request, "track_files": True})
        try:
            reply = worker.receive(timeout)
        except Failure as failure:
            reply = {"status": failure.status, "reason": failure.reason}
    files = _stamps([*probe.files, *reply.get("files", [])])
    # What is installed later may appear in one of these, and take the place of a file or of an absence.
    searched = [each for name in SEARCH_PATHS for each in os.environ.get(name, "").split(":") if each]
    places = [*searched, *reply.get("installed_in", []), probe.python, "/etc/ld.so.cache"]
    surroundings = _stamps([*places, *map(str, WORKER_CODE.glob("*.py"))])
    prefix = reply.get("prefix", sys.prefix)
    reason = tidy(reply["reason"]) if "reason" in reply else None
    answer = Answer(reply["status"], reason, reply.get("result"), _contents(files, prefix), files, surroundings, prefix)
    # A user's library that is unavailable may be waiting for a file that nobody can name in advance.
    if answer.status in ("ok", "unsupported") or (answer.status == "unavailable" and not probe.files):
        with suppress(OSError):  # a read-only home only makes the next plan slower
            write_whole(_cache_file(probe), json.dumps(vars(answer)).encode())
    return answer


def _recall(probe: Probe) -> Answer | None:
    with suppress(OSError, ValueError, TypeError):
        answer = Answer(**json.loads(_cache_file(probe).read_text()))
        if _are_current(answer.files) and _are_current(answer.surroundings):
            return answer
    return None


def _cache_file(probe: Probe) -> Path:
    setting = [probe.python, __file__, host.hardware(), [os.environ.get(name) for name in SEARCH_PATHS]]
    name = digest(setting, probe.request, probe.variables, len(probe.cpus))
    return platformdirs.user_cache_path("gridmark") / f"{name}.json"


def _stamps(paths: Iterable[str]) -> Stamps:
    stamps: Stamps = dict.fromkeys(paths)
    for path in stamps:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 (five times quicker than Path, on thousands of files)
            stamps[path] = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return stamps


def _contents(files: Iterable[str], prefix: str) -> str:
    paths = {Path(file).resolve() for file in files}
    return digest(sorted({_content(path, os.fsencode(prefix)) for path in paths}))


def _content(path: Path, prefix: bytes) -> str:
    """Conda writes an environment's path into binaries, padded with zeros; that is no part of the build."""
    if not path.is_file() or not path.stat().st_size:
        return ""
    hasher, start = hashlib.sha256(), 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data, memoryview(data) as view:
        for found in re.finditer(re.escape(prefix) + rb"([^\0]*)\0*", data):
            hasher.update(view[start : found.start()])
            hasher.update(found[1].replace(prefix, b""))
            start = found.end()
        hasher.update(view[start:])
    return hasher.hexdigest()
