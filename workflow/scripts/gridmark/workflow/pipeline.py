"""What the Snakefile calls: it plans the run while Snakemake builds its graph of jobs, and answers the rules.

The store decides what is out of date. It is no rule's output, so Snakemake can never delete a measurement. A job
that has work to do gets a new manifest as an input, and so Snakemake runs it.

If jobs run elsewhere, on a cluster or in a conda environment, planning waits for an `identify` job on each device.
"""

import atexit
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from gridmark.analysis.selection import Selection, require_results
from gridmark.base.errors import InputError, refusing_bad_input, say, stop
from gridmark.base.folders import STORE
from gridmark.config.study import Study
from gridmark.home import PACKAGE
from gridmark.plan import Plan, cluster_nodes, make_plan, new_cases, remeasuring
from gridmark.plan.cases import PlannedCase
from gridmark.plan.forecast import outlook
from gridmark.plan.model_checks import check_models
from gridmark.store import Store
from gridmark.workflow import job_graph
from gridmark.workflow.manifests import About, JobFiles, SummariseManifest
from gridmark.workflow.request import Request
from gridmark.workflow.shell import job_command

RESULT_FILES = ["report.html", "figures/index.json", "tables/numbers.tex", "summary.parquet", "summary.csv"]


def _sources(*patterns: str) -> list[str]:
    paths = (path for pattern in patterns for path in sorted(PACKAGE.glob(pattern)))
    return [str(path) for path in paths if "__pycache__" not in path.parts]


class Pipeline:
    """Nothing is read or planned until a rule asks. A Snakemake that was spawned for one job only reads manifests."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], rules: Any, checkpoints: Any) -> None:
        self._checkpoints, self._files = checkpoints, JobFiles(rules)
        self._request = Request(workflow, config, rules, checkpoints, self._files)
        self._result_files = ["summary.parquet"]  # that this run is known to want
        self._step_outputs: list[str] = []

    # The inputs of the targets.

    def results(self, _wildcards: Any) -> list[str]:
        self._result_files = RESULT_FILES
        if not (self._request.command_line.is_spawned or self._request.is_elsewhere):
            self._summaries()  # so that bad input is reported before anything else
        return [str(study.folder / name) for study in self._request.studies for name in RESULT_FILES]

    def stored_results(self, wildcards: Any) -> list[str]:
        self._request.is_figures_only = True
        return self.results(wildcards)

    def models(self, _wildcards: Any) -> list[str]:
        if not self._request.command_line.is_spawned:
            self._summaries()
        return self._step_outputs

    # The inputs, parameters and resources of jobs.

    def inputs(self, rule: str) -> Callable[[Any], dict[str, object]]:
        """A job's `manifest`, and under `after` the outputs of the jobs that it waits for."""
        return lambda wildcards: {
            "manifest": str(self._files.manifest_path(rule, dict(wildcards))),
            "after": self._files.read(rule, dict(wildcards)).after,
        }

    def summary_inputs(self, wildcards: Any) -> dict[str, object]:
        if self._request.command_line.is_spawned:
            return self.inputs("summarise")(wildcards)
        if wildcards.suite not in [study.suite for study in self._request.studies]:
            stop(f"to make results/{wildcards.suite}, add --config suite={wildcards.suite}")
        is_stale = self._summaries()[wildcards.suite].about.why is not None
        inputs = self.inputs("summarise")(wildcards)
        return inputs if is_stale else inputs | {"manifest": ancient(inputs["manifest"])}

    # Source files are inputs, so that editing them redraws the results without measuring again. They come from
    # functions, since `snakemake --report` would show a list with its paths.

    def summary_code(self, _wildcards: Any) -> list[str]:
        return _sources("analysis/*.py", "base/intervals.py", "worker/record.py")

    def report_code(self, _wildcards: Any) -> list[str]:
        return _sources("report/**/*.*", "analysis/*.py", "base/numbers.py")

    def built_files(self, _wildcards: Any) -> list[str]:
        return self._request.await_files_inputs

    def node_findings(self, wildcards: Any) -> list[str]:
        return self._identify_outputs if wildcards.turn == "1" else self._last_findings

    def resource(self, rule: str, name: str) -> Callable[[Any], object]:
        return lambda wildcards: getattr(self._files.read(rule, dict(wildcards)).resources, name)

    # Snakemake reruns a job whose parameters have changed, unless they come from a function that takes `input`.

    def about(self, rule: str) -> Callable[[Any, Any], str]:
        """The device, libraries, number of cases and reason of a job."""
        return lambda wildcards, input: self._files.read(rule, dict(wildcards)).about.lines(wildcards)

    def about_suite(self, wildcards: Any, input: Any) -> str:
        """The same for a job that works on a suite's summary."""
        if self._request.command_line.is_spawned:
            return ""
        if "_manifests" not in vars(self):  # it is still waiting for a checkpoint
            studies = [study for study in self._request.studies if study.suite == wildcards.suite]
            return About.of(job_graph.cases_asked(studies)).lines(wildcards)
        about = self._manifests[wildcards.suite].about
        return (about if input.get("manifest") else replace(about, why=None)).lines(wildcards)

    def summary_manifest(self, wildcards: Any, input: Any) -> str:
        """It is an input too, but a dry run prints the command while the inputs still wait for `identify`."""
        return str(self._files.manifest_path("summarise", dict(wildcards)))

    def command(self, wildcards: Any, input: Any) -> str:
        """The start of a job's shell command."""
        asked = self._request.command_line
        # `snakemake --report` shows parameters, and must hold no path of this machine.
        return job_command(asked.uses_conda) if asked.runs_jobs or asked.is_dry_run else "gridmark job"

    def finish(self) -> None:
        """Print each suite's outcome, and exit with 1 if one has nothing but failures."""
        import pandas as pd

        from gridmark.report.closing import print_outcome

        if "_plans" not in vars(self) or self._request.command_line.targets == {"models"}:
            return
        self._store.refresh()
        selections = []
        for plan in self._plans:
            if not self._request.is_elsewhere and any(planned.build.pending_environment for planned in plan.cases):
                plan = make_plan(plan.study, plan.store)  # a job has built it since, so the keys are now known
            selections.append(selection := Selection(plan.study, plan.store, plan.addresses))
            if selection.is_summarised():
                print_outcome(pd.read_parquet(plan.study.folder / "history.parquet"))
                _point_to_report(plan.study)
        require_results(selections)

    # Planning.

    @cached_property
    def _store(self) -> Store:
        with refusing_bad_input():
            return Store(STORE)

    @cached_property
    def _identify_outputs(self) -> list[str]:
        with refusing_bad_input():
            for study in self._request.studies:
                check_models(study)
            if not self._request.command_line.runs_jobs:
                for line in cluster_nodes.outlooks(self._request.studies, self._store):
                    say(line)
            return job_graph.identify_jobs(self._files, self._request.studies)

    @cached_property
    def _last_findings(self) -> list[str]:
        self._checkpoints.await_devices.get(suite=self._request.studies[0].suite, turn="1")
        return job_graph.identify_again(self._files, self._request.studies, self._identify_outputs)

    def _summaries(self) -> dict[str, SummariseManifest]:
        """Plan the run, once, and return each suite's last manifest. Until the checkpoints have run, this raises."""
        self._request.await_built_files()
        if self._request.is_elsewhere and self._last_findings != self._identify_outputs:
            self._checkpoints.await_devices.get(suite=self._request.studies[0].suite, turn="2")
        with refusing_bad_input():
            return self._manifests

    @cached_property
    def _plans(self) -> list[Plan]:
        if not self._request.is_elsewhere:
            return [make_plan(study, self._store) for study in self._request.studies]
        plans = []
        for study in self._request.studies:
            findings = cluster_nodes.read_findings(map(Path, self._last_findings), study.suite)
            for device, on_device in zip(study.devices, findings, strict=True):
                cluster_nodes.remember(study, device, on_device)
            plans.append(make_plan(study, self._store, cluster_nodes.cases_on_nodes(findings)))
        return plans

    @cached_property
    def _manifests(self) -> dict[str, SummariseManifest]:
        """Write the manifests of all jobs but `identify`, and return those of `summarise`."""
        files, is_local = self._files, not self._request.is_elsewhere
        work = list(zip(self._plans, new_cases(self._plans), strict=True))
        users = job_graph.step_users([planned for _, new in work for planned in new], with_environments=is_local)
        steps = job_graph.step_jobs(files, self._request.studies[0], users) if users else {}
        self._step_outputs = list(steps.values())
        batches = [job for plan, new in work for job in job_graph.measure_jobs(files, plan, new, steps, is_local)]
        manifests = {}
        for plan, new in work:
            study, selection = plan.study, Selection(plan.study, plan.store, plan.addresses)
            self._announce(plan, new, selection)
            manifest = job_graph.summarise_job(files, selection, new, batches, [] if is_local else self._last_findings)
            if not manifest.about.why:
                _point_to_report(study)
            elif self._request.command_line.runs_jobs and plan.cases:
                remeasuring.begin(study, plan.superseded)
                atexit.register(self._end_remeasuring, study, time.time())
            manifests[study.suite] = manifest
        return manifests

    def _announce(self, plan: Plan, new: list[PlannedCase], selection: Selection) -> None:
        """Say how much there is to measure. Raises InputError if the summary would be empty."""
        suite = plan.study.suite
        if self._request.measures and not plan.study.whole_store:
            if not plan.cases and not selection.current:
                raise InputError(f"the suite {suite} has no case for this kind of device")
            say(outlook(plan, new))
        elif not selection.current:
            raise InputError(f"{STORE} holds no result of the suite {suite}; measure it, or copy a store there")

    def _end_remeasuring(self, study: Study, started: float) -> None:
        """At exit, if the run has written its results. `onsuccess` would do, but Snakemake ignores a module's."""
        files = [study.folder / name for name in self._result_files]
        if all(file.exists() and file.stat().st_mtime >= started for file in files):
            remeasuring.end(study)


def _point_to_report(study: Study) -> None:
    if (report := study.folder / "report.html").exists():
        say(f"the report is {report.absolute()}")
