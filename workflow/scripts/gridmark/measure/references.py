"""Running a user's workload file in a worker of its own, so that no library's process can reach the reference."""

import os
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

from gridmark.base.errors import Failure, InputError
from gridmark.machine import host, linux
from gridmark.machine.workers import Worker
from gridmark.plan.probes import calling
from gridmark.workloads import Case, FileCase
from gridmark.workloads.dtypes import Array


class References:
    """One worker for each file. Like any worker, it is stopped while it has nothing to do."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.workers: dict[str, Worker] = {}
        self.exchange = linux.anonymous_file()  # holds a call's arguments, and then its result

    def serving(self, case: Case) -> Case:
        """An equal case that can fill its inputs and judge an output. A built-in one already can."""
        return case.run_by(_Remote(self, case)) if isinstance(case, FileCase) else case

    def processes(self) -> list[psutil.Process]:
        return [worker.process for worker in self.workers.values()]

    def call(self, case: FileCase, method: str, *arguments: object) -> Any:
        descriptor = self.exchange
        if case.source not in self.workers:
            self.workers[case.source] = Worker(sys.executable, {}, host.usable_cpus(), [descriptor])
        worker = self.workers[case.source]
        with open(descriptor, "wb", closefd=False) as file:
            file.seek(0)
            pickle.dump(arguments, file, pickle.HIGHEST_PROTOCOL)
        worker.send(calling("gridmark.worker.references:run", case.message, method, descriptor))
        try:
            reply = worker.receive(self.timeout)
        except Failure as failure:  # it died or hangs, so the next call needs a new one
            self.workers.pop(case.source).close()
            reply = {"status": failure.status, "reason": failure.reason}
        if reply["status"] != "ok":
            raise InputError(f"{Path(case.source).name} failed on {case.label}: {reply['reason']}")
        with open(descriptor, "rb", closefd=False) as file:
            file.seek(0)
            result = pickle.load(file)
        os.ftruncate(descriptor, 0)
        return result

    def close(self) -> None:
        for worker in self.workers.values():
            worker.close()
        os.close(self.exchange)


class _Remote:
    def __init__(self, references: References, case: FileCase) -> None:
        self.references, self.case = references, case

    def draw(self, seed: int) -> dict[str, Any]:
        return dict(self.references.call(self.case, "draw", seed))

    def evaluate(self, values: Mapping[str, Any], dtype: str) -> list[Array]:
        return list(self.references.call(self.case, "evaluate", values, dtype))
