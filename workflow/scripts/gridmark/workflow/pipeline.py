"""What the Snakefile asks: which batches there are to measure, and which summaries are out of date.

The store decides both. It is no output of any rule, so Snakemake can never delete a measurement. Each run
writes a new request file, and whatever is out of date takes that file as an input that is newer than itself.

Where jobs run elsewhere, on a cluster or in a conda environment, one for each device first tells what is there.
"""

import atexit
import os
import pickle
import shlex
import shutil
import sys
import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from gridmark.analysis.selection import Selection, require_results
from gridmark.base.errors import InputError, refusing_bad_input, say, stop
from gridmark.base.folders import STORE
from gridmark.config.study import Study
from gridmark.home import PACKAGE
from gridmark.machine.lock import locked
from gridmark.machine.processes import python_command
from gridmark.plan import Plan, make_plan, new_in, remeasuring
from gridmark.plan import cluster_nodes as nodes
from gridmark.plan.forecast import outlook, outlooks_elsewhere
from gridmark.plan.model_checks import check_models
from gridmark.plan.survey import Survey, install, joined, survey
from gridmark.store import Store
from gridmark.workflow.invocation import Invocation
from gridmark.workflow.request import REQUEST, RUNS, STUDIES, Request, on_partition, step_marker

RESULT_FILES = ["report.html", "figures", "tables", "summary.parquet", "summary.csv"]


class Pipeline:
    summary_code = tuple(PACKAGE / each for each in ["analysis/summary.py"])
    report_code = tuple(sorted(path for path in (PACKAGE / "report").rglob("*.*") if path.suffix != ".pyc"))

    def __init__(self, workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> None:
        self._asked, self._checkpoints = Invocation(workflow, config), checkpoints
        self._folder = RUNS / uuid.uuid4().hex[:8]
        self._stale: set[str] = set()
        self._locks = ExitStack()
        # A variable, so that Snakemake's report, which shows commands and parameters, holds no path of this machine.
        python = "python" if self._asked.in_conda else sys.executable
        os.environ["GRIDMARK_JOB"] = f'exec {shlex.join(python_command(python, "gridmark.workflow.jobs"))} "$@"'

    def results(self, _wildcards: Any) -> list[str]:
        if not self._asked.is_elsewhere:
            self._planned()
        return [str(study.folder / name) for study in self._asked.studies.values() for name in RESULT_FILES]

    def stored_results(self, wildcards: Any) -> list[str]:
        self._asked.wants_figures = True
        return self.results(wildcards)

    def identities(self, _wildcards: Any) -> list[str]:
        return self._identity_files

    def request(self, wildcards: Any) -> object:
        if wildcards.suite not in self._asked.studies:
            stop(f"to make results/{wildcards.suite}, add --config suite={wildcards.suite}")
        path = self._planned()
        return str(path) if wildcards.suite in self._stale else ancient(path)

    def batches(self, _wildcards: Any) -> list[str]:
        path = self._planned()
        return [str(self._request.batch_marker(path, number)) for number in range(len(self._request.batches))]

    def models(self, _wildcards: Any) -> list[str]:
        path = self._planned()
        return [str(step_marker(path, each)) for each in self._request.steps.values()]

    def start(self) -> None:
        """Snakemake's own lock refuses a second run, and outlives a killed one. This one does neither."""
        for suite, study in sorted(self._asked.studies.items()):
            study.folder.mkdir(parents=True, exist_ok=True)
            self._locks.enter_context(locked(study.folder / ".lock", f"another run of the suite {suite}"))
            remeasuring.begin(study, remeasuring.superseded(study, self._store))

    def finish(self) -> None:
        import pandas as pd

        from gridmark.report.closing import print_outcome

        if self._asked.targets == {"models"}:
            return
        self._store.refresh()
        for selection in (selections := list(map(Selection, self._plans))):
            study = selection.plan.study
            if selection.plan.wanted:
                remeasuring.end(study)
            if selection.is_summarised():
                print_outcome(pd.read_parquet(study.folder / "summary.parquet"))
                _point_to_report(study)
        require_results(selections)

    @cached_property
    def _store(self) -> Store:
        with refusing_bad_input():
            return Store(STORE)

    @cached_property
    def _identity_files(self) -> list[str]:
        """Does first what the nodes cannot, being offline; then asks for a job on each device."""
        request, is_dry = Request(self._asked.studies), self._asked.is_dry
        with refusing_bad_input():
            for study in request.studies.values():
                check_models(study)
                if not is_dry:
                    install(study.libraries.values(), any(each.hardware != "cpu" for each in study.devices))
            for line in outlooks_elsewhere(request.studies.values(), self._store) if is_dry else []:
                say(line)
        path = self._write(request, STUDIES)
        return [str(on_partition(path, each) / f"device-{at}.pickle") for at, each in enumerate(request.devices)]

    def _planned(self) -> Path:
        if self._asked.is_elsewhere:
            self._checkpoints.await_devices.get(run=self._folder.name)
        with refusing_bad_input():
            _ = self._request
        return self._folder / REQUEST

    @cached_property
    def _surveys(self) -> dict[str, Survey]:
        studies = self._asked.studies
        if not self._asked.is_elsewhere:
            return {name: survey(each, bool(each.remeasure), not self._asked.is_dry) for name, each in studies.items()}
        found = [pickle.loads(Path(each).read_bytes()) for each in self._identity_files]
        for name, study in studies.items():
            for device, each in zip(study.devices, found, strict=True):
                nodes.remember(study, device, each[name].builds)
        return {name: joined(each[name] for each in found) for name in studies}

    @cached_property
    def _plans(self) -> list[Plan]:
        return [make_plan(study, self._store, self._surveys[name]) for name, study in self._asked.studies.items()]

    @cached_property
    def _request(self) -> Request:
        request = Request.of(self._plans, self._surveys if self._asked.is_elsewhere else {})
        for plan, new in zip(self._plans, new_in(self._plans), strict=True):
            suite, selection = plan.study.suite, Selection(plan)
            if self._asked.measures and not plan.study.whole_store:
                if not plan.wanted and not selection.current:
                    raise InputError(f"the suite {suite} has no case for this kind of device")
                say(outlook(plan, new))
            elif not selection.current:
                raise InputError(f"{STORE} holds no result of the suite {suite}; measure it, or copy a store there")
            if request.batches or selection.has_only_failures() or not selection.is_summarised():
                self._stale.add(suite)
            else:
                _point_to_report(plan.study)
        self._write(request, REQUEST)
        return request

    def _write(self, request: Request, name: str) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        atexit.register(shutil.rmtree, self._folder.absolute(), ignore_errors=True)
        request.write(path := self._folder / name)
        return path


def _point_to_report(study: Study) -> None:
    if (report := study.folder / "report.html").exists():
        say(f"the report is {report.absolute()}")
