"""Starting a worker, talking to it, and turning its death or silence into a status."""

import json
import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, Self

import psutil

from gridmark.base.errors import Failure
from gridmark.base.privacy import shareable
from gridmark.machine import host, linux
from gridmark.machine.processes import python_command

# Seconds between looks at a silent worker's memory.
POLL_S = 0.1
# The share of free memory at which we kill a worker, before the kernel picks some other process to kill.
MEMORY_SHARE = 0.9
OUTPUT_TAIL_BYTES = 4000
# Importing these runtimes would otherwise report to their makers.
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

# Something that a worker may ask its parent to read.
type Sensor = Callable[..., object]


class Died(Failure):
    """The worker's process ended. The cause may lie in an earlier case, or outside gridmark."""


class Worker:
    def __init__(
        self, python: str, variables: Mapping[str, str], cpus: Sequence[int], shared: Sequence[int] = ()
    ) -> None:
        worker_requests, self._requests = os.pipe()
        self._replies, worker_replies = os.pipe()
        self._output = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._received = b""
        self._memory_limit = MEMORY_SHARE * host.usable_memory()
        try:
            with linux.bound_to(cpus):  # the worker inherits this, so it is bound before any library loads
                self.process = psutil.Popen(
                    [*python_command(python, "gridmark.worker"), str(worker_requests), str(worker_replies)],
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=subprocess.STDOUT,
                    env=os.environ | dict(variables) | NO_TELEMETRY,
                    pass_fds=[worker_requests, worker_replies, *shared],
                    process_group=0,
                )
        finally:
            os.close(worker_requests)
            os.close(worker_replies)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, message: object) -> None:
        linux.signal_group(self.process.pid, "SIGCONT")
        with suppress(BrokenPipeError):  # `receive` reports the death
            os.write(self._requests, json.dumps(message).encode() + b"\n")

    def receive(self, timeout: float, sensors: Mapping[str, Sensor] = {}) -> dict[str, Any]:
        """Wait for the reply. Then stop the worker, since its idle threads would spin and slow the next library."""
        while "status" not in (message := json.loads(self._next_line(timeout))):
            if message:  # an empty one is only a sign of life
                self.send(sensors[message["sensor"]](*message["arguments"]))
        linux.signal_group(self.process.pid, "SIGSTOP")
        return dict(message)

    def result(self, timeout: float, sensors: Mapping[str, Sensor] = {}) -> Any:
        """Wait for the reply, and raise it if it is a failure."""
        reply = self.receive(timeout, sensors)
        if reply["status"] != "ok":
            raise Failure(reply["status"], reply["reason"])
        return reply["result"]

    def take_output(self) -> str:
        """The end of what the worker has printed since this was last called."""
        size = self._output.seek(0, os.SEEK_END)
        tail = os.pread(self._output.fileno(), OUTPUT_TAIL_BYTES, max(0, size - OUTPUT_TAIL_BYTES))
        self._output.truncate(0)
        return tail.decode(errors="replace").strip()

    def close(self) -> None:
        if not self._output.closed:
            linux.signal_group(self.process.pid, "SIGKILL")
            self.process.wait()
            os.close(self._requests)
            os.close(self._replies)
            self._output.close()

    def _next_line(self, timeout: float) -> bytes:
        deadline = monotonic() + timeout
        while b"\n" not in self._received:
            if select.select([self._replies], [], [], POLL_S)[0]:
                if not (more := os.read(self._replies, 1 << 16)):
                    raise self._death()
                self._received += more
            elif self.process.status() == psutil.STATUS_ZOMBIE:  # a child of its own may hold the pipe open
                raise self._death()
            elif self.process.memory_info().rss > self._memory_limit:
                raise Failure("oom", f"took more than {self._memory_limit / 2**30:.1f} GiB of memory")
            elif monotonic() > deadline:
                raise Failure("timeout", f"made no progress in {timeout:g} s (`timeout` sets the limit)")
        line, _, self._received = self._received.partition(b"\n")
        return line

    def _death(self) -> Died:
        code = int(self.process.wait())
        if code == -signal.SIGKILL:
            return Died("oom", "killed by SIGKILL, as the kernel does when memory runs out")
        cause = f"killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
        output = self.take_output()
        _, is_exception, message = output.rpartition("what():")  # how C++ prints an uncaught exception
        return Died("crashed", ": ".join([cause, *([message] if is_exception else output.splitlines()[-1:])]))


def tidy(reason: str) -> str:
    """Put a reason on one line and remove this machine's paths, since results are shared."""
    return " ".join(shareable(reason.replace(f"{Path.cwd()}/", "./")).split())[:400]
