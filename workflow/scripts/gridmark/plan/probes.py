"""Asking a worker what is installed, so that planning itself loads no library.

An answer is kept until one of the files behind it changes, which makes a rerun with nothing to do quick.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from gridmark.base.digests import digest
from gridmark.base.errors import Failure, say
from gridmark.base.json_files import read_json, write_json
from gridmark.home import PACKAGE
from gridmark.machine import host, linux
from gridmark.machine.linux_watch import Watch
from gridmark.machine.lock import alone, between_visits
from gridmark.machine.workers import Worker, tidy
from gridmark.plan import reads
from gridmark.plan.contents import Stamps, contents_digest, stamps_of
from gridmark.plan.reads import SEARCH_PATHS

WORKER_CODE = PACKAGE / "worker"
# Seconds until the first line of progress, and between later ones.
FIRST_LINE_S, NEXT_LINE_S = 0.5, 3


@dataclass(frozen=True)
class Probe:
    """How to start a worker, and what to ask it."""

    python: str
    request: Mapping[str, Any]
    variables: Mapping[str, str]
    cpus: Sequence[int]
    # Files that the answer depends on even if the worker dies before it can name them.
    files: Sequence[str] = ()
    opens_gpu: bool = False
    name: str = ""  # of the library or workload file, if it loads one

    @property
    def loads_users_code(self) -> bool:
        return bool(self.name and self.files)


@dataclass(frozen=True)
class Answer:
    status: str
    reason: str | None
    result: Any
    contents: str  # a digest of the files that were loaded
    files: Stamps
    surroundings: Stamps  # the folders in which a newly installed file would appear
    prefix: str  # of the environment
    # The environment variables that the user's own files name, each with a digest of its value if it is set.
    variables: dict[str, str | None] = field(default_factory=dict)

    @property
    def set_variables(self) -> dict[str, str]:
        return {name: value for name, value in self.variables.items() if value}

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
    missing = {index: probe for index, probe in enumerate(probes) if not answers[index]}
    found: dict[int, Answer] = {}
    if on_cpus := {index: probe for index, probe in missing.items() if not probe.opens_gpu}:
        with between_visits("find what is installed"):
            found |= _run_all(on_cpus, timeout, at_once=len(host.usable_cpus()))
    if on_gpus := {index: probe for index, probe in missing.items() if probe.opens_gpu}:
        with alone("try the libraries on a GPU"):  # a card may admit only one process at a time
            found |= _run_all(on_gpus, timeout, at_once=1)
    return [answer or found[index] for index, answer in enumerate(answers)]


def _run_all(probes: Mapping[int, Probe], timeout: float, at_once: int) -> dict[int, Answer]:
    with ThreadPoolExecutor(at_once) as pool:
        started = {index: pool.submit(_run, probe, timeout) for index, probe in probes.items()}
        pause = FIRST_LINE_S
        try:
            while left := wait(started.values(), pause).not_done:
                names = sorted({probes[index].name for index, future in started.items() if future.running()})
                now = f"; loading {', '.join(names)}" if names and all(names) else ""
                count = f": {len(probes) - len(left)} of {len(probes)} done" if len(probes) > 1 else ""
                say(f"finding what is installed{count}{now}")
                pause = NEXT_LINE_S
        finally:
            pool.shutdown(cancel_futures=True)  # after Ctrl-C
    return {index: future.result() for index, future in started.items()}


def _are_current(stamps: Stamps) -> bool:
    return stamps_of(stamps) == stamps


def _run(probe: Probe, timeout: float) -> Answer:
    reply, watch = _reply_to(probe, timeout)
    if probe.loads_users_code and watch.programs and reads.files_written(watch).intersection(reply.get("files", [])):
        # It has built what it loads. If that is kept, as by `make`, only the next load is like all later ones.
        reply, watch = _reply_to(probe, timeout)
    prefix, read, written = reply.get("prefix", sys.prefix), reads.files_read(watch), reads.files_written(watch)
    # What a load builds is covered by its sources. Its own content may differ each time, as by a temporary path.
    loaded = [file for file in reply.get("files", []) if not written or os.path.realpath(file) not in written]
    files = stamps_of([*probe.files, *loaded, *reads.own_files(read, prefix)])
    # Something that is installed later into one of these folders may replace a loaded file, or supply a missing one.
    searched = [path for name in SEARCH_PATHS for path in os.environ.get(name, "").split(":") if path]
    places = [*searched, *reply.get("installed_in", []), probe.python, linux.LOADER_CACHE]
    answer = Answer(
        status=reply["status"],
        reason=tidy(reply["reason"]) if "reason" in reply else None,
        result=reply.get("result"),
        contents=contents_digest(files, prefix),
        files=files,
        surroundings=stamps_of([*places, *map(str, WORKER_CODE.glob("*.py")), *sorted({*read} - {*files})]),
        prefix=prefix,
        variables=reads.variables_named_in(reads.own_files(files, prefix)) if probe.loads_users_code else {},
    )
    # Do not remember that a user's library is unavailable: we cannot know which file would make it available.
    if answer.status in ("ok", "unsupported") or (answer.status == "unavailable" and not probe.files):
        with suppress(OSError):  # a read-only home only makes the next plan slower
            write_json(_cache_file(probe), answer)
    return answer


def _reply_to(probe: Probe, timeout: float) -> tuple[dict[str, Any], Watch]:
    watch = Watch()
    with Worker(probe.python, probe.variables, probe.cpus) as worker:
        watcher = watch.address() if probe.loads_users_code else None
        worker.send({**probe.request, "track_files": True, "watcher": watcher})
        try:
            return worker.receive(timeout), watch
        except Failure as failure:
            return {"status": failure.status, "reason": failure.reason}, watch


def _recall(probe: Probe) -> Answer | None:
    with suppress(OSError, ValueError):
        answer = read_json(_cache_file(probe), Answer)
        has_same_variables = reads.values_of(answer.variables) == answer.variables
        if has_same_variables and _are_current(answer.files) and _are_current(answer.surroundings):
            return answer
    return None


def _cache_file(probe: Probe) -> Path:
    setting = [probe.python, __file__, host.hardware(), [os.environ.get(name) for name in SEARCH_PATHS]]
    if probe.loads_users_code:  # which may open a file by a relative path
        setting.append(str(Path.cwd()))
    name = digest(setting, probe.request, probe.variables, len(probe.cpus))
    return platformdirs.user_cache_path("gridmark") / f"{name}.json"
