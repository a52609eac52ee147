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
# How long a killed process may take to give back its memory and its device.
ENDING_S = 30
# Importing these runtimes would otherwise report to their makers.
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

# These make a library use another kernel than it would choose. In a shell they are usually left over from something
# else, so only a library's own `variables` can set them.
KERNEL_OVERRIDES = {
    *["OPENBLAS_CORETYPE", "BLIS_ARCH_TYPE", "MKL_ENABLE_INSTRUCTIONS", "MKL_DEBUG_CPU_TYPE", "ONEDNN_MAX_CPU_ISA"],
    *["DNNL_MAX_CPU_ISA", "ATEN_CPU_CAPABILITY", "NPY_DISABLE_CPU_FEATURES", "OPENCV_CPU_DISABLE"],
}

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
                self._started = psutil.Popen(
                    [*python_command(python, "gridmark.worker"), str(worker_requests), str(worker_replies)],
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=subprocess.STDOUT,
                    env=_inherited() | dict(variables) | NO_TELEMETRY,
                    pass_fds=[worker_requests, worker_replies, *shared],
                    process_group=0,
                )
        finally:
            os.close(worker_requests)
            os.close(worker_replies)
        self.process: psutil.Process = self._started  # the one that answers, which may be a fork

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
            if "fork" in message:
                with suppress(psutil.NoSuchProcess):  # its exit is the next message
                    self.process = psutil.Process(message["fork"])
            elif "exit" in message:
                linux.signal_group(self.process.pid, "SIGKILL")  # what it has started
                self.process = self._started
                raise self._death(message["exit"])
            elif message:  # an empty one is only a sign of life
                self.send(sensors[message["sensor"]](*message["arguments"]))
        self.stop()
        return dict(message)

    def stop(self) -> None:
        """It goes on with the next message that it is sent."""
        linux.signal_group(self.process.pid, "SIGSTOP")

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

    @property
    def cpu_s(self) -> float:
        """The CPU time of the process that was started, without its forks."""
        return float(sum(self._started.cpu_times()[:2]))

    def end_fork(self) -> bool:
        """End the fork that has been answering, if there is one. Returns whether the worker can make another."""
        if self.process is self._started:
            return False
        linux.signal_group(self.process.pid, "SIGKILL")
        self.process = self._started
        with suppress(Failure):
            while b'{"exit": ' not in self._next_line(ENDING_S):
                pass
            return True
        return False

    def close(self) -> None:
        if not self._output.closed:
            self.end_fork()
            linux.signal_group(self._started.pid, "SIGKILL")
            self._started.wait()
            os.close(self._requests)
            os.close(self._replies)
            self._output.close()

    def _next_line(self, timeout: float) -> bytes:
        deadline = monotonic() + timeout
        while b"\n" not in self._received:
            if select.select([self._replies], [], [], POLL_S)[0]:
                if not (more := os.read(self._replies, 1 << 16)):
                    raise self._death(self._started.wait())
                self._received += more
            elif self._started.poll() is not None:  # a child of its own may hold the pipe open
                raise self._death(self._started.wait())
            elif self._resident_bytes() > self._memory_limit:
                raise Failure("oom", f"took more than {self._memory_limit / 2**30:.1f} GiB of memory")
            elif monotonic() > deadline:
                raise Failure("timeout", f"made no progress in {timeout:g} s (`timeout` sets the limit)")
        line, _, self._received = self._received.partition(b"\n")
        return line

    def _resident_bytes(self) -> int:
        with suppress(psutil.NoSuchProcess):
            return int(self.process.memory_info().rss)
        return 0

    def _death(self, code: int) -> Died:
        if code == -signal.SIGKILL:
            return Died("oom", "killed by SIGKILL, as the kernel does when memory runs out")
        cause = f"killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
        output = self.take_output()
        _, is_exception, message = output.rpartition("what():")  # how C++ prints an uncaught exception
        return Died("crashed", ": ".join([cause, *([message] if is_exception else output.splitlines()[-1:])]))


def _inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in KERNEL_OVERRIDES}


def tidy(reason: str) -> str:
    """Put a reason on one line and remove this machine's paths, since results are shared."""
    return " ".join(shareable(reason.replace(f"{Path.cwd()}/", "./")).split())[:400]
