"""Asking a worker what is installed, so that planning itself loads no library.

An answer is kept until one of the files behind it changes, which makes a rerun with nothing to do quick.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from gridmark.base.digests import digest
from gridmark.base.errors import Failure
from gridmark.base.json_files import read_json, write_json
from gridmark.home import PACKAGE
from gridmark.machine import host, linux
from gridmark.machine.lock import alone
from gridmark.machine.workers import Worker, tidy
from gridmark.plan.contents import Stamps, contents_digest, stamps_of

SEARCH_PATHS = ["LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"]
WORKER_CODE = PACKAGE / "worker"


@dataclass(frozen=True)
class Probe:
    """How to start a worker, and what to ask it."""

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
    files: Stamps
    surroundings: Stamps  # the folders in which a newly installed file would appear
    prefix: str  # of the environment

    def still_holds(self) -> bool:
        """Whether the files have the same content. One may have been touched, or built again by its adapter."""
        return _are_current(self.files) or contents_digest(self.files, self.prefix) == self.contents


def calling(function: str, *arguments: object) -> dict[str, Any]:
    """The request to call a function, named as `module:name`, in a worker."""
    return {"operation": "call", "function": function, "arguments": arguments}


def ask(probes: Sequence[Probe], timeout: float, afresh: bool = False, retry: bool = False) -> list[Answer]:
    """Answer from the cache where it holds. `afresh` runs every probe again, and `retry` those that had failed."""
    cached = [None if afresh else _recall(probe) for probe in probes]
    answers = [None if retry and answer and answer.status != "ok" else answer for answer in cached]
    if not all(answers):
        with alone(), ThreadPoolExecutor(len(host.usable_cpus())) as pool:
            return list(pool.map(lambda probe, answer: answer or _run(probe, timeout), probes, answers))
    return list(filter(None, answers))


def _are_current(stamps: Stamps) -> bool:
    return stamps_of(stamps) == stamps


def _run(probe: Probe, timeout: float) -> Answer:
    with Worker(probe.python, probe.variables, probe.cpus) as worker:
        worker.send({**probe.request, "track_files": True})
        try:
            reply = worker.receive(timeout)
        except Failure as failure:
            reply = {"status": failure.status, "reason": failure.reason}
    files = stamps_of([*probe.files, *reply.get("files", [])])
    # Something that is installed later into one of these folders may replace a loaded file, or supply a missing one.
    searched = [path for name in SEARCH_PATHS for path in os.environ.get(name, "").split(":") if path]
    places = [*searched, *reply.get("installed_in", []), probe.python, linux.LOADER_CACHE]
    surroundings = stamps_of([*places, *map(str, WORKER_CODE.glob("*.py"))])
    prefix = reply.get("prefix", sys.prefix)
    reason = tidy(reply["reason"]) if "reason" in reply else None
    answer = Answer(
        reply["status"], reason, reply.get("result"), contents_digest(files, prefix), files, surroundings, prefix
    )
    # Do not remember that a user's library is unavailable: we cannot know which file would make it available.
    if answer.status in ("ok", "unsupported") or (answer.status == "unavailable" and not probe.files):
        with suppress(OSError):  # a read-only home only makes the next plan slower
            write_json(_cache_file(probe), answer)
    return answer


def _recall(probe: Probe) -> Answer | None:
    with suppress(OSError, ValueError):
        answer = read_json(_cache_file(probe), Answer)
        if _are_current(answer.files) and _are_current(answer.surroundings):
            return answer
    return None


def _cache_file(probe: Probe) -> Path:
    setting = [probe.python, __file__, host.hardware(), [os.environ.get(name) for name in SEARCH_PATHS]]
    name = digest(setting, probe.request, probe.variables, len(probe.cpus))
    return platformdirs.user_cache_path("gridmark") / f"{name}.json"
