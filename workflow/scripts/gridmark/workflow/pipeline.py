"""What the Snakefile calls: it plans the run while Snakemake builds its graph of jobs, and answers the rules.

The store decides what is out of date. It is no rule's output, so Snakemake can never delete a measurement. A job
that has work to do gets a new manifest as an input, and so Snakemake runs it.

If jobs run elsewhere, on a cluster or in a conda environment, planning waits for an `identify` job on each device.
"""

import atexit
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from gridmark.analysis.selection import Selection, require_results
from gridmark.base.errors import InputError, refusing_bad_input, say, stop
from gridmark.base.files import require_writable, write_whole
from gridmark.base.folders import RESULTS, STORE
from gridmark.config import Configuration, load_studies
from gridmark.config.arguments import as_written, values_in
from gridmark.config.study import Study
from gridmark.home import PACKAGE
from gridmark.plan import Plan, cluster_nodes, make_plan, new_cases, remeasuring
from gridmark.plan.cases import PlannedCase, plan_cases
from gridmark.plan.forecast import outlook
from gridmark.plan.model_checks import check_models
from gridmark.store import Store
from gridmark.workflow import internals, job_graph
from gridmark.workflow.built_files import built_files
from gridmark.workflow.job_folders import claim_job_folders
from gridmark.workflow.manifests import About, JobFiles, SummariseManifest
from gridmark.workflow.shell import job_command

RESULT_FILES = ["report.html", "figures/index.json", "tables/numbers.tex", "summary.parquet", "summary.csv"]


def _sources(*patterns: str) -> list[str]:
    paths = (path for pattern in patterns for path in sorted(PACKAGE.glob(pattern)))
    return [str(path) for path in paths if "__pycache__" not in path.parts]


class Pipeline:
    """Nothing is read or planned until a rule asks. A Snakemake that was spawned for one job only reads manifests."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], rules: Any, checkpoints: Any) -> None:
        self._workflow, self._rules, self._checkpoints = workflow, rules, checkpoints
        self._module_config = config if internals.is_module(workflow) else None
        self._files = JobFiles(rules)
        self._is_figures_only = self._has_built_files = False
        self._result_files = ["summary.parquet"]  # that this run is known to want
        self._step_outputs: list[str] = []

    # The inputs of the targets.

    def results(self, _wildcards: Any) -> list[str]:
        self._result_files = RESULT_FILES
        if not (self._command_line.is_spawned or self._is_elsewhere):
            self._summaries()  # so that bad input is reported before anything else
        return [str(study.folder / name) for study in self._studies for name in RESULT_FILES]

    def stored_results(self, wildcards: Any) -> list[str]:
        self._is_figures_only = True
        return self.results(wildcards)

    def models(self, _wildcards: Any) -> list[str]:
        if not self._command_line.is_spawned:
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
        if self._command_line.is_spawned:
            return self.inputs("summarise")(wildcards)
        if wildcards.suite not in [study.suite for study in self._studies]:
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
        return self._await_files_inputs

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
        if self._command_line.is_spawned:
            return ""
        if "_manifests" not in vars(self):  # it is still waiting for a checkpoint
            studies = [study for study in self._studies if study.suite == wildcards.suite]
            return About.of(job_graph.cases_asked(studies)).lines(wildcards)
        about = self._manifests[wildcards.suite].about
        return (about if input.get("manifest") else replace(about, why=None)).lines(wildcards)

    def summary_manifest(self, wildcards: Any, input: Any) -> str:
        """It is an input too, but a dry run prints the command while the inputs still wait for `identify`."""
        return str(self._files.manifest_path("summarise", dict(wildcards)))

    def command(self, wildcards: Any, input: Any) -> str:
        """The start of a job's shell command."""
        asked = self._command_line
        # `snakemake --report` shows parameters, and must hold no path of this machine.
        return job_command(asked.uses_conda) if asked.runs_jobs or asked.is_dry_run else "gridmark job"

    def finish(self) -> None:
        """Print each suite's outcome, and exit with 1 if one has nothing but failures."""
        import pandas as pd

        from gridmark.report.closing import print_outcome

        if "_plans" not in vars(self) or self._command_line.targets == {"models"}:
            return
        self._store.refresh()
        selections = []
        for plan in self._plans:
            if not self._is_elsewhere and any(planned.build.pending_environment for planned in plan.cases):
                plan = make_plan(plan.study, plan.store)  # a job has built it since, so the keys are now known
            selections.append(selection := Selection(plan.study, plan.store, plan.addresses))
            if selection.is_summarised():
                print_outcome(pd.read_parquet(plan.study.folder / "history.parquet"))
                _point_to_report(plan.study)
        require_results(selections)

    # What was asked.

    @cached_property
    def _command_line(self) -> internals.CommandLine:
        return internals.command_line(self._workflow)

    @cached_property
    def _measures(self) -> bool:
        """With the target `figures` nothing is measured, unless `all` is a target too."""
        is_all, is_figures = (name in self._command_line.targets for name in map(self._name_of, ["all", "figures"]))
        return is_all or not (is_figures or self._is_figures_only)

    def _name_of(self, rule: str) -> str:
        return internals.name_of(self._rules, rule)

    @cached_property
    def _studies(self) -> list[Study]:
        asked, studies = self._command_line, self._load_studies()
        if asked.is_spawned:
            return studies

        def check_first() -> None:
            """Planning finds mistakes that reading cannot, and they should not wait for another run."""
            check = check_models if asked.submits_jobs or asked.uses_conda else plan_cases
            for study in [] if built_files(studies, self._outputs) else studies:
                check(study)

        with refusing_bad_input():
            if asked.runs_jobs:
                require_writable(*(study.folder for study in studies), *([RESULTS, STORE] if self._measures else []))
            suites = [study.suite for study in studies]
            self._files.folder = claim_job_folders(suites, check_first if asked.runs_jobs else None, not self._measures)
        return studies

    def _load_studies(self) -> list[Study]:
        asked = self._command_line
        is_forced = asked.force_all or self._name_of("measure") in asked.forced
        forced = {"remeasure": "all"} if is_forced and self._measures else {}
        with refusing_bad_input():
            if self._module_config is None:
                # Snakemake has merged these into `config`. Reading them again lets an error name its file and line.
                config = Configuration(asked.config_files, values_in(asked.config_pairs) | forced)
            else:
                values = as_written(self._module_config, asked.config_files, asked.config_pairs)
                config = Configuration([], values | forced, standard=False)
            return load_studies(config, self._measures)

    @cached_property
    def _outputs(self) -> internals.Outputs:
        return internals.Outputs(self._workflow)

    @cached_property
    def _built_files(self) -> list[str]:
        return built_files(self._studies, self._outputs) if self._measures else []

    @cached_property
    def _await_files_inputs(self) -> list[str]:
        """Snakemake makes no missing file for a summary that looks current, unless an input is newer than that."""
        marker = Path(self._files.output("await_files", {"suite": self._studies[0].suite}))
        stamp = marker.with_name(f".{marker.name}")
        if not all(map(os.path.exists, [marker, stamp, *self._built_files])):
            write_whole(stamp, str(time.time()).encode())
        return [*self._built_files, str(stamp)]

    def _await_built_files(self) -> None:
        """Until the user's rules have built them, this raises."""
        if self._built_files and not self._has_built_files:
            self._checkpoints.await_files.get(suite=self._studies[0].suite)
            self._studies, self._has_built_files = self._load_studies(), True  # a case has the digest of its file

    @cached_property
    def _is_elsewhere(self) -> bool:
        """Whether measuring happens on a cluster or in a conda environment."""
        asked = self._command_line
        names_a_cluster = any(device.is_on_cluster for study in self._studies for device in study.devices)
        is_for_cluster = asked.submits_jobs if asked.runs_jobs else names_a_cluster
        return self._measures and (is_for_cluster or asked.uses_conda)

    # Planning.

    @cached_property
    def _store(self) -> Store:
        with refusing_bad_input():
            return Store(STORE)

    @cached_property
    def _identify_outputs(self) -> list[str]:
        with refusing_bad_input():
            for study in self._studies:
                check_models(study)
            if not self._command_line.runs_jobs:
                for line in cluster_nodes.outlooks(self._studies, self._store):
                    say(line)
            return job_graph.identify_jobs(self._files, self._studies)

    @cached_property
    def _last_findings(self) -> list[str]:
        self._checkpoints.await_devices.get(suite=self._studies[0].suite, turn="1")
        return job_graph.identify_again(self._files, self._studies, self._identify_outputs)

    def _summaries(self) -> dict[str, SummariseManifest]:
        """Plan the run, once, and return each suite's last manifest. Until the checkpoints have run, this raises."""
        self._await_built_files()
        if self._is_elsewhere and self._last_findings != self._identify_outputs:
            self._checkpoints.await_devices.get(suite=self._studies[0].suite, turn="2")
        with refusing_bad_input():
            return self._manifests

    @cached_property
    def _plans(self) -> list[Plan]:
        if not self._is_elsewhere:
            return [make_plan(study, self._store) for study in self._studies]
        plans = []
        for study in self._studies:
            findings = cluster_nodes.read_findings(map(Path, self._last_findings), study.suite)
            for device, on_device in zip(study.devices, findings, strict=True):
                cluster_nodes.remember(study, device, on_device)
            plans.append(make_plan(study, self._store, cluster_nodes.cases_on_nodes(findings)))
        return plans

    @cached_property
    def _manifests(self) -> dict[str, SummariseManifest]:
        """Write the manifests of all jobs but `identify`, and return those of `summarise`."""
        files, is_local = self._files, not self._is_elsewhere
        work = list(zip(self._plans, new_cases(self._plans), strict=True))
        users = job_graph.step_users([planned for _, new in work for planned in new], with_environments=is_local)
        steps = job_graph.step_jobs(files, self._studies[0], users) if users else {}
        self._step_outputs = list(steps.values())
        batches = [job for plan, new in work for job in job_graph.measure_jobs(files, plan, new, steps, is_local)]
        manifests = {}
        for plan, new in work:
            study, selection = plan.study, Selection(plan.study, plan.store, plan.addresses)
            self._announce(plan, new, selection)
            manifest = job_graph.summarise_job(files, selection, new, batches, [] if is_local else self._last_findings)
            if not manifest.about.why:
                _point_to_report(study)
            elif self._command_line.runs_jobs and plan.cases:
                remeasuring.begin(study, plan.superseded)
                atexit.register(self._end_remeasuring, study, time.time())
            manifests[study.suite] = manifest
        return manifests

    def _announce(self, plan: Plan, new: list[PlannedCase], selection: Selection) -> None:
        """Say how much there is to measure. Raises InputError if the summary would be empty."""
        suite = plan.study.suite
        if self._measures and not plan.study.whole_store:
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
