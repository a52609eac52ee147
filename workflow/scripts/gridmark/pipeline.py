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
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from snakemake.io import ancient

from gridmark import nodes, remeasuring
from gridmark.config import Configuration, load_studies
from gridmark.errors import InputError, stop
from gridmark.forecast import outlook, outlooks_elsewhere
from gridmark.home import PACKAGE
from gridmark.machine.lock import locked
from gridmark.model_checks import check_models
from gridmark.plan import SUMMARY_DIGEST_KEY, Plan, make_plan, new_in, require_results
from gridmark.processes import python_command
from gridmark.request import Needs, Request, on_partition, step_marker
from gridmark.store import Store
from gridmark.study import STORE, Study
from gridmark.survey import Survey, install, joined, survey

RESULT_FILES = ["report.html", "figures", "tables", "summary.parquet", "summary.csv"]
RUNS, STUDIES, REQUEST = Path(".snakemake/gridmark"), "studies.pickle", "request.pickle"

_read = cache(Request.read)


class Pipeline:
    summary_code = tuple(PACKAGE / each for each in ["summary.py", "samples.py", "intervals.py"])
    report_code = tuple(sorted(path for path in (PACKAGE / "report").rglob("*.*") if path.suffix != ".pyc"))

    def __init__(self, workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> None:
        self._workflow, self._checkpoints = workflow, checkpoints
        self._module_config = None if workflow.modifier.is_main_snakefile() else config
        self._folder = RUNS / uuid.uuid4().hex[:8]
        self._measuring = True
        self._stale: set[str] = set()
        self._locks = ExitStack()
        self._in_conda = any(each.name == "CONDA" for each in workflow.deployment_settings.deployment_method)
        # A variable, so that Snakemake's report, which shows commands and parameters, holds no path of this machine.
        python = "python" if self._in_conda else sys.executable
        os.environ["GRIDMARK_JOB"] = f'exec {shlex.join(python_command(python, "gridmark.jobs"))} "$@"'

    def results(self, _wildcards: Any) -> list[str]:
        if not self._is_elsewhere:
            self._planned()
        return [str(study.folder / name) for study in self._studies.values() for name in RESULT_FILES]

    def stored_results(self, wildcards: Any) -> list[str]:
        self._measuring = any(str(each).endswith("all") for each in self._workflow.dag_settings.targets)
        return self.results(wildcards)

    def identities(self, _wildcards: Any) -> list[str]:
        devices = _read(path := self._folder / STUDIES).devices
        return [str(on_partition(path, each) / f"device-{number}.pickle") for number, each in enumerate(devices)]

    def request(self, wildcards: Any) -> object:
        if wildcards.suite not in self._studies:
            stop(f"to make results/{wildcards.suite}, add --config suite={wildcards.suite}")
        path = self._planned()
        return str(path) if wildcards.suite in self._stale else ancient(path)

    def batches(self, _wildcards: Any) -> list[str]:
        path = self._planned()
        return [str(self._request.batch_marker(path, number)) for number in range(len(self._request.batches))]

    def models(self, _wildcards: Any) -> list[str]:
        path = self._planned()
        return [str(step_marker(path, each)) for each in self._request.steps.values()]

    # A cluster job asks the next two as well, so they read the files of its run.

    def steps_before(self, wildcards: Any) -> list[str]:
        """Those of a batch, or of another step."""
        request, step = _read(path := RUNS / wildcards.run / REQUEST), wildcards.get("step")
        steps = request.steps[step].needs if step else request.batches[int(wildcards.batch)].steps
        return [str(step_marker(path, each)) for each in steps if each.folder.name in request.steps]

    def need(self, name: str) -> Callable[[Any], object]:
        """One of a job's `Needs`, or of its device's."""

        def of_job(wildcards: Any) -> object:
            if batch := wildcards.get("batch"):
                needs = _read(RUNS / wildcards.run / REQUEST).batches[int(batch)].needs
            else:
                needs = Needs(_read(RUNS / wildcards.run / STUDIES).devices[int(wildcards.device)])
            value = getattr(needs if name in Needs._fields else needs.device, name)
            return value or 1 if name == "threads" else value

        return of_job

    def start(self) -> None:
        """Snakemake's own lock refuses a second run, and outlives a killed one. This one does neither."""
        for suite, study in sorted(self._studies.items()):
            study.folder.mkdir(parents=True, exist_ok=True)
            self._locks.enter_context(locked(study.folder / ".lock", f"another run of the suite {suite}"))
            remeasuring.begin(study, remeasuring.superseded(study, self._store))

    def finish(self) -> None:
        import pandas as pd

        from gridmark.report.closing import print_outcome

        if set(self._workflow.dag_settings.targets) == {"models"}:
            return
        self._store.refresh()
        for plan in self._plans:
            if plan.wanted:
                remeasuring.end(plan.study)
            if _is_summarised(plan):
                print_outcome(pd.read_parquet(plan.study.folder / "summary.parquet"))
                _point_to_report(plan)
        require_results(self._plans)

    @cached_property
    def _studies(self) -> dict[str, Study]:
        """Snakemake tells its targets only after reading the Snakefile. A cluster job never gets here."""
        workflow, asked = self._workflow, self._workflow.dag_settings
        self._measuring &= "figures" not in asked.targets or "all" in asked.targets
        is_forced = asked.forceall or "measure" in asked.forcerun
        forced = {"remeasure": "all"} if self._measuring and is_forced else {}
        with _refusing_bad_input():
            if self._module_config is None:
                # Snakemake has merged these already. Taking them apart again lets an error name its file.
                config = Configuration(
                    list(map(Path, workflow.configfiles)), {**workflow.config_settings.config, **forced}
                )
            else:
                config = Configuration([], {**self._module_config, **forced}, standard=False)
            return {each.suite: each for each in load_studies(config, self._measuring)}

    @cached_property
    def _store(self) -> Store:
        with _refusing_bad_input():
            return Store(STORE)

    @cached_property
    def _is_elsewhere(self) -> bool:
        studies, workflow = self._studies.values(), self._workflow
        # A dry run does not tell which executor it stands for.
        is_for_cluster = workflow.dryrun and any(each.is_on_cluster for study in studies for each in study.devices)
        if not (self._measuring and (workflow.non_local_exec or self._in_conda or is_for_cluster)):
            return False
        with _refusing_bad_input():
            for study in studies:
                check_models(study)
                if not workflow.dryrun:  # since nodes are offline
                    install(study.libraries.values(), any(each.hardware != "cpu" for each in study.devices))
            for line in outlooks_elsewhere(studies, self._store) if workflow.dryrun else []:
                _say(line)
        self._write(Request(self._studies), STUDIES)
        return True

    def _planned(self) -> Path:
        if self._is_elsewhere:
            self._checkpoints.await_devices.get(run=self._folder.name)
        with _refusing_bad_input():
            _ = self._request
        return self._folder / REQUEST

    @cached_property
    def _surveys(self) -> dict[str, Survey]:
        if not self._is_elsewhere:
            installs = not self._workflow.dryrun
            return {name: survey(each, bool(each.remeasure), installs) for name, each in self._studies.items()}
        found = [pickle.loads(Path(each).read_bytes()) for each in self.identities(None)]
        for name, study in self._studies.items():
            for device, each in zip(study.devices, found, strict=True):
                nodes.remember(study, device, each[name].builds)
        return {name: joined(each[name] for each in found) for name in self._studies}

    @cached_property
    def _plans(self) -> list[Plan]:
        return [make_plan(study, self._store, self._surveys[name]) for name, study in self._studies.items()]

    @cached_property
    def _request(self) -> Request:
        request = Request.of(self._plans, self._surveys if self._is_elsewhere else {})
        for plan, new in zip(self._plans, new_in(self._plans), strict=True):
            suite = plan.study.suite
            if self._measuring and not plan.study.whole_store:
                if not plan.wanted and not plan.summary_entries:
                    raise InputError(f"the suite {suite} has no case for this kind of device")
                _say(outlook(plan, new))
            elif not plan.summary_entries:
                raise InputError(f"{STORE} holds no result of the suite {suite}; measure it, or copy a store there")
            if request.batches or plan.measured_nothing() or not _is_summarised(plan):
                self._stale.add(suite)
            else:
                _point_to_report(plan)
        self._write(request, REQUEST)
        return request

    def _write(self, request: Request, name: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        atexit.register(shutil.rmtree, self._folder.absolute(), ignore_errors=True)
        request.write(self._folder / name)


@contextmanager
def _refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        stop(error)


def _is_summarised(plan: Plan) -> bool:
    try:
        metadata = pq.read_metadata(plan.study.folder / "summary.parquet").metadata or {}
    except (OSError, pa.ArrowException):
        return False
    return bool(metadata.get(SUMMARY_DIGEST_KEY) == plan.summary_digest().encode())


def _point_to_report(plan: Plan) -> None:
    if (report := plan.study.folder / "report.html").exists():
        _say(f"the report is {report.absolute()}")


def _say(text: str) -> None:
    sys.stdout.flush()
    print(f"gridmark: {text}", file=sys.stderr)
