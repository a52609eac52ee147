"""A program with no Python interface, defined in YAML. No shell ever sees its arguments."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from gridmark.adapter import Adapter, Description, Target, Unavailable
from gridmark.base.errors import Failure
from gridmark.base.privacy import anonymous, secrets_in
from gridmark.base.units import cost_of
from gridmark.libraries import BLAS, ONEDNN, OPENCL, Facts
from gridmark.machine.linux import linked_libraries
from gridmark.workloads.commands import Command

FACTS = Facts(variables=(*BLAS, *ONEDNN, *OPENCL), is_program=True, list_options=("arguments", "version"), libraries={})
# The characters of output that are cleaned, of which a reason quotes a few hundred.
QUOTED = 10_000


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
        placeholders: Mapping[str, str] = {},
        prefix: str | None = None,
        **_for_planning: object,
    ) -> None:
        super().__init__(target)
        self.pattern = re.compile(pattern, re.MULTILINE)
        self.failure = failure and re.compile(failure, re.MULTILINE)
        self.better, self.runs_on, self.version = better, runs_on, version
        self.placeholders = placeholders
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
        sign, found = self.failure and self.failure.search(output), self.pattern.findall(output)
        if status:
            raise Failure("crashed", f"exited with status {status}: {self._quotable(output[-QUOTED:], case)[-250:]}")
        if sign:
            raise Failure("crashed", f"it printed: {self._quotable(output[sign.start() :][:QUOTED], case)[:250]}")
        if not found:
            end = self._quotable(output[-QUOTED:], case)[-200:]
            raise Failure("crashed", f"its output does not match the pattern, and ends: {end}")
        try:
            value = float(found[-1])
        except ValueError as error:
            raise Failure("crashed", f"the pattern found {found[-1]!r}, which is no number") from error
        if not 0 < value < float("inf"):
            raise Failure("wrong", f"it reports {found[-1]}")
        return float(cost_of(value, self.better))

    def _quotable(self, output: str, case: Command) -> str:
        """The store cleans every reason. But it never sees a case's secrets, and could not find one that is cut."""
        return anonymous(output, list(secrets_in([case.arguments, json.loads(case.placeholders), self.placeholders])))

    def _run(self, arguments: Sequence[str]) -> tuple[int, str]:
        command = [self.file if arguments[0] == self.name else arguments[0], *arguments[1:]]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        return done.returncode, re.sub(r"\x1b\[[\d;]*m", "", done.stdout).strip()  # strips ANSI colours
