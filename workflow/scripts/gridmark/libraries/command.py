"""A program with no Python interface, defined in YAML. No shell ever sees its arguments."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from gridmark.adapter import Adapter, Description, Target, Unavailable
from gridmark.base.errors import Failure
from gridmark.base.units import cost_of
from gridmark.libraries import BLAS, ONEDNN, OPENCL, Facts
from gridmark.machine.linux import linked_libraries
from gridmark.workloads.commands import Command

FACTS = Facts(variables=(*BLAS, *ONEDNN, *OPENCL), is_program=True, list_options=("arguments", "version"), libraries={})


class Program(Adapter):
    computes_with_numpy = False

    def __init__(
        self,
        target: Target,
        arguments: Sequence[str],
        pattern: str,
        failure: str | None = None,
        better: str = "lower",
        runs_on: str = "cpu",
        path: str | None = None,
        version: Sequence[str] = (),
        variables: Mapping[str, str] = {},
        prefix: str | None = None,
        **_for_planning: object,
    ) -> None:
        super().__init__(target)
        self.pattern = re.compile(pattern, re.MULTILINE)
        self.failure = failure and re.compile(failure, re.MULTILINE)
        self.better, self.runs_on, self.version = better, runs_on, version
        search_path = f"{prefix}/bin{os.pathsep}{os.environ['PATH']}" if prefix else os.environ["PATH"]
        os.environ.update(variables, PATH=search_path)
        if not (found := shutil.which(path or arguments[0])):
            raise Unavailable(f"there is no program {path or arguments[0]}; give this library the `path` of yours")
        self.name, self.file = arguments[0], str(Path(found).absolute())
        # Its shared libraries often do all the work, and can be rebuilt without it.
        self.files = [self.file, *linked_libraries(self.file)]

    def describe(self) -> Description:
        """Take the first line with a version number, and ignore the exit status: some programs fail on --version."""
        lines = self._run(self.version)[1].splitlines() if self.version else []
        version = next((line.strip()[:100] for line in lines if re.search(r"\d\.\d", line)), None)
        return Description(version, kind=self.target.kind if self.runs_on == "any" else self.runs_on)

    def report(self, case: Command) -> float:
        status, output = self._run(case.arguments)
        if status:
            raise Failure("crashed", f"exited with status {status}: {output[-250:]}")
        if self.failure and (sign := self.failure.search(output)):
            raise Failure("crashed", f"it printed: {output[sign.start() :][:250]}")
        if not (found := self.pattern.findall(output)):
            raise Failure("crashed", f"its output does not match the pattern, and ends: {output[-200:]}")
        try:
            value = float(found[-1])
        except ValueError as error:
            raise Failure("crashed", f"the pattern found {found[-1]!r}, which is no number") from error
        if not 0 < value < float("inf"):
            raise Failure("wrong", f"it reports {found[-1]}")
        return float(cost_of(value, self.better))

    def _run(self, arguments: Sequence[str]) -> tuple[int, str]:
        command = [self.file if arguments[0] == self.name else arguments[0], *arguments[1:]]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        return done.returncode, re.sub(r"\x1b\[[\d;]*m", "", done.stdout).strip()  # strips ANSI colours
