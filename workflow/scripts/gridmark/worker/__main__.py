"""Answer requests, one JSON object a line, on two pipes. Whatever a library prints cannot reach them."""

import json
import pkgutil
import sys
import sysconfig
import traceback
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from time import monotonic
from typing import Any

from gridmark.adapter import Adapter, Target
from gridmark.base.errors import Failure, Unsupported
from gridmark.machine.linux import die_with_parent
from gridmark.worker import meters
from gridmark.worker.arena import Arena
from gridmark.worker.footprint import Footprint
from gridmark.worker.loading import USERS_MODULE, load_adapter, read_back
from gridmark.worker.settling import end_idle_threads, settle_allocator
from gridmark.worker.visit import Experience, Visitor
from gridmark.workloads import case_from
from gridmark.workloads.commands import Command
from gridmark.workloads.model import Model

# Seconds between signs of life. Each one wakes the parent, so short visits send none.
HEARTBEAT = 0.25


class Server:
    adapter: Adapter
    idle_bytes: int

    def __init__(self, send: Callable[[object], None]) -> None:
        self.send = send
        self.last_sign = monotonic()

    def opencl_devices(self) -> object:
        from gridmark.drivers.opencl import survey

        return survey()

    def cards(self, runtime: str) -> object:
        from gridmark.drivers.gpu_runtimes import cards

        return cards(runtime)

    def load(self, adapter: str, options: dict[str, Any], target: dict[str, Any]) -> object:
        self.adapter = load_adapter(adapter, options, Target(**target))
        self.idle_bytes = meters.resident_bytes()
        library = asdict(read_back(self.adapter, Target(**target)))
        found = {"library": library, "python": sysconfig.get_python_version()}
        return found | ({"model_dtypes": list(self.adapter.dtypes)} if hasattr(self.adapter, "model") else {})

    def model_names(self) -> object:
        from gridmark.models.packaged import catalogue

        return catalogue()

    def inspect_onnx(self, path: str) -> object:
        from gridmark.prepare.converters.onnx_file import inspect

        return inspect(path)

    def make(self, function: str, case: dict[str, Any], folders: list[str]) -> None:
        model = case_from(case)
        assert isinstance(model, Model)
        pkgutil.resolve_name(function)(model, *map(Path, folders))

    def searches(self, dtype: str) -> object:
        searches = self.adapter.searches(dtype) if dtype in self.adapter.dtypes else []
        return [each._asdict() | {"cases": [case.record for case in each.cases]} for each in searches]

    def visit(
        self, case: dict[str, Any], arena: int, offsets: list[int], known: list[float] | None, **lengths: float
    ) -> object:
        work = case_from(case)
        if isinstance(work, Command):
            if not hasattr(self.adapter, "report"):
                raise Unsupported("it is no program; see the adapter `command`")
            return {"samples_s": [cost := self.adapter.report(work)], "first_call_s": cost, "settled_s": 0, "calls": 1}
        operands = Arena(arena).operands(work, offsets)
        meters.reset_peak_memory()
        record = Visitor(self.adapter, work, operands, self.show_progress).visit(
            Experience(*known) if known else None, **lengths
        )
        return record | {"peak_memory_bytes": max(0, meters.resident_bytes("VmHWM") - self.idle_bytes)}

    def show_progress(self) -> None:
        if monotonic() - self.last_sign > HEARTBEAT:
            self.send({})
            self.last_sign = monotonic()

    def answer(self, operation: str, track_files: bool = False, **arguments: Any) -> None:
        self.last_sign = monotonic()
        footprint = Footprint(arguments.get("adapter")) if track_files else None
        try:
            reply = {"status": "ok", "result": getattr(self, operation)(**arguments)}
        except Exception as error:
            failure = as_failure(error)
            reply = {"status": failure.status, "reason": failure.reason}
        if footprint:
            reply["files"] = footprint.files(hasattr(self, "adapter") and self.adapter.computes_with_numpy)
            reply["files"] += self.adapter.files if hasattr(self, "adapter") else []
            reply |= {"prefix": sys.prefix, "installed_in": [f"{sys.prefix}/lib", sysconfig.get_path("platlib")]}
        self.send(reply)


def as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    traceback.print_exception(error)
    cause = f"{type(error).__name__}: {error}"
    frames = traceback.walk_tb(error.__traceback__)
    if own := [(frame, line) for frame, line in frames if frame.f_globals.get("__name__") == USERS_MODULE]:
        cause += f" ({Path(own[-1][0].f_code.co_filename).name}, line {own[-1][1]})"
    if isinstance(error, ImportError):
        return Failure("unavailable", f"{cause}; install it in the library's environment")
    # Those of pyopencl and PyTorch are no subclasses of Python's.
    return Failure("oom" if type(error).__name__.endswith("MemoryError") else "crashed", cause)


def main(requests: int, replies: int) -> None:
    die_with_parent()
    end_idle_threads()
    settle_allocator()
    with open(requests, encoding="utf-8") as incoming, open(replies, "w", 1, encoding="utf-8") as outgoing:
        server = Server(lambda reply: print(json.dumps(reply, default=str), file=outgoing))
        for line in incoming:
            server.answer(**json.loads(line))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
