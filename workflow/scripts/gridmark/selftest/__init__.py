"""Proving a device: every library and workload once, kernels that must be refused, the clocks, and the ceilings."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path

from gridmark.config import Configuration
from gridmark.config.names import device_requests
from gridmark.plan.builds import Build
from gridmark.plan.devices import resolve
from gridmark.selftest import candidates, cases
from gridmark.selftest.findings import Finding


class Selftest:
    """`configure` gives the user's configuration with more values. `scratch` is a folder for exported models."""

    def __init__(self, configure: Callable[..., Configuration], scratch: Path) -> None:
        self.config, self.scratch = configure(), scratch
        request, *others = device_requests(self.config)
        if others or request.hardware == "all":
            raise self.config.error(["device"], "a selftest runs on one device")
        self.study = cases.study_of(configure, scratch)
        (self.device,) = resolve([request])
        self.builds: list[Build] = []

    def run(self) -> Iterator[Finding]:
        with chdir(self.scratch):
            self.builds, planned = cases.plan(self.study)
            yield from cases.findings(planned, self.study.effort)
        yield from candidates.kernel_findings(self.config, self.device)
        yield candidates.clock_finding(self.config, self.device)
