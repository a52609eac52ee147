"""The operations that a worker carries out for its parent, and turning their exceptions into statuses."""

import pkgutil
import sys
import sysconfig
import traceback
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from gridmark.adapter import Adapter, Target
from gridmark.base.errors import Failure, Unsupported
from gridmark.base.user_files import USERS_MODULE
from gridmark.machine import linux, linux_guard, linux_watch
from gridmark.worker.arena import Arena
from gridmark.worker.calls import Calls
from gridmark.worker.channel import Channel
from gridmark.worker.clock import Seal
from gridmark.worker.footprint import Footprint
from gridmark.worker.loading import load_adapter, read_back
from gridmark.worker.record import Visit
from gridmark.worker.visit import EarlierRounds, Visitor, VisitSettings
from gridmark.workloads import WORKLOADS, Case, case_from


class Server:
    """Each public method but `answer` is an operation."""

    adapter: Adapter
    idle_bytes: int

    def __init__(self, channel: Channel) -> None:
        self.channel, self.seal = channel, Seal()
        self._arena, self._visited = cache(Arena), set[str]()

    def answer(
        self,
        operation: str,
        track_files: bool = False,
        guarded: bool = False,
        watcher: str | None = None,
        **arguments: Any,
    ) -> None:
        """Run one operation and reply. With `track_files`, the reply also lists the files that it loaded.

        From now on, if `guarded`, no program outlives this worker; and a `watcher` is told each file that is used.
        """
        if guarded:
            linux_guard.guard_descendants()
        if watcher:
            linux_watch.report_to(watcher)
        footprint = Footprint(_users_file(arguments)) if track_files else None
        try:
            reply = {"status": "ok", "result": getattr(self, operation)(**arguments)}
        except Exception as error:
            failure = as_failure(error)
            reply = {"status": failure.status, "reason": failure.reason}
        if footprint:
            adapter = getattr(self, "adapter", None)
            reply["files"] = footprint.files(with_numpy=bool(adapter and adapter.computes_with_numpy))
            reply["files"] += adapter.files if adapter else []
            reply |= {"prefix": sys.prefix, "installed_in": [f"{sys.prefix}/lib", sysconfig.get_path("platlib")]}
        self.channel.send(reply)

    def call(self, function: str, arguments: list[Any]) -> object:
        """Call a function, named as `module:name`, that needs a library which the parent must not load."""
        return pkgutil.resolve_name(function)(*arguments)

    def describe_workload(self, case: dict[str, Any]) -> object:
        return self.call("gridmark.worker.references:describe", [case])

    def convert(self, function: str, case: dict[str, Any], folders: list[str]) -> None:
        self.call(function, [case_from(case), *map(Path, folders)])

    def load(self, adapter: str, options: dict[str, Any], target: dict[str, Any]) -> object:
        self.adapter = load_adapter(adapter, options, Target(**target))
        self.idle_bytes = linux.private_memory()
        return {
            "library": asdict(read_back(self.adapter, Target(**target))),
            "python": sysconfig.get_python_version(),
            "dtypes": sorted(self.adapter.dtypes),
            "methods": [name for name in WORKLOADS if hasattr(self.adapter, name)],
        }

    def searches(self, dtype: str) -> object:
        searches = self.adapter.searches(dtype) if dtype in self.adapter.dtypes else []
        return [search._asdict() | {"cases": [case.record for case in search.cases]} for search in searches]

    def visit(
        self, case: dict[str, Any], arena: int, offsets: list[int], earlier: list[Any] | None, settings: list[Any]
    ) -> object:
        work = case_from(case)
        if work.is_self_reported:
            return asdict(self._run_program(work))
        operands = self._arena(arena).operands(work, offsets)
        linux.reset_peak_memory()
        known = EarlierRounds(*earlier) if earlier else None
        visitor = Visitor(
            self.adapter, work, operands, self.channel, VisitSettings(*settings), known, not self._visited
        )
        self.seal.require_unbroken()
        record = visitor.visit()
        self.seal.require_unbroken()
        record.peak_memory_bytes = max(0, linux.private_memory(peak=True) - self.idle_bytes)
        if work.id in self._visited:  # the library may have kept what it loaded or compiled
            record.prepare_s = record.first_call_s = None
        self._visited.add(work.id)
        return asdict(record)

    def rehearse(self, cases: list[tuple[dict[str, Any], list[int]]], arena: int) -> object:
        """Prepare each case and make one unchecked call. Returns the time of both, or None if it is unsupported."""
        times: list[tuple[float, float] | None] = []
        for message, offsets in cases:
            case = case_from(message)
            try:
                calls = Calls(self.adapter, case, self._arena(arena).operands(case, offsets), self.channel, None, False)
                times.append((calls.prepare_s, calls.timer.time()))
            except Unsupported:
                times.append(None)
        return times

    def _run_program(self, case: Case) -> Visit:
        if not hasattr(self.adapter, "report"):
            raise Unsupported("it is no program; see the adapter `command`")
        cost = self.adapter.report(case)
        return Visit(samples_s=[cost], first_call_s=cost)


def _users_file(arguments: dict[str, Any]) -> str | None:
    """The user's Python file that an operation runs: an adapter, the file of a function, or a workload."""
    named = [
        arguments.get("adapter"),
        arguments.get("options", {}).get("path"),
        arguments.get("case", {}).get("source"),
    ]
    return next((name for name in named if name and name.endswith(".py")), None)


def as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    traceback.print_exception(error)
    cause = f"{type(error).__name__}: {error}"
    frames = traceback.walk_tb(error.__traceback__)
    in_users_file = [at for at in frames if str(at[0].f_globals.get("__name__")).startswith(USERS_MODULE)]
    if in_users_file:
        frame, line = in_users_file[-1]
        cause += f" ({Path(frame.f_code.co_filename).name}, line {line})"
    if isinstance(error, ImportError):
        return Failure("unavailable", f"{cause}; install it in the library's environment")
    # Go by the name: the memory errors of pyopencl and PyTorch are no subclasses of Python's.
    return Failure("oom" if type(error).__name__.endswith("MemoryError") else "crashed", cause)
