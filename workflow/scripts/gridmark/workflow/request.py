"""What a run of Snakemake asks of gridmark: its command line, its studies, and the files that must be built first."""

import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from gridmark.base.errors import refusing_bad_input
from gridmark.base.files import require_writable, write_whole
from gridmark.base.folders import RESULTS, STORE
from gridmark.config import Configuration, load_studies
from gridmark.config.arguments import as_written, values_in
from gridmark.config.study import Study
from gridmark.plan.cases import plan_cases
from gridmark.plan.model_checks import check_models
from gridmark.workflow import internals
from gridmark.workflow.built_files import built_files
from gridmark.workflow.job_folders import claim_job_folders
from gridmark.workflow.manifests import JobFiles


class Request:
    """Nothing is read until it is needed: Snakemake knows its whole command line only once it builds its graph."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], rules: Any, checkpoints: Any, files: JobFiles) -> None:
        self._workflow, self._rules, self._checkpoints, self._files = workflow, rules, checkpoints, files
        self._module_config = config if internals.is_module(workflow) else None
        self.is_figures_only = self._has_built_files = False

    @cached_property
    def command_line(self) -> internals.CommandLine:
        return internals.command_line(self._workflow)

    @cached_property
    def measures(self) -> bool:
        """With the target `figures` nothing is measured, unless `all` is a target too."""
        is_all, is_figures = (name in self.command_line.targets for name in map(self._name_of, ["all", "figures"]))
        return is_all or not (is_figures or self.is_figures_only)

    def _name_of(self, rule: str) -> str:
        return internals.name_of(self._rules, rule)

    @cached_property
    def studies(self) -> list[Study]:
        asked, studies = self.command_line, self._load_studies()
        if asked.is_spawned:
            return studies

        def check_first() -> None:
            """Planning finds mistakes that reading cannot, and they should not wait for another run."""
            check = check_models if asked.submits_jobs or asked.uses_conda else plan_cases
            for study in [] if built_files(studies, self._outputs) else studies:
                check(study)

        with refusing_bad_input():
            if asked.runs_jobs:
                require_writable(*(study.folder for study in studies), *([RESULTS, STORE] if self.measures else []))
            suites = [study.suite for study in studies]
            self._files.folder = claim_job_folders(suites, check_first if asked.runs_jobs else None, not self.measures)
        return studies

    def _load_studies(self) -> list[Study]:
        asked = self.command_line
        is_forced = asked.force_all or self._name_of("measure") in asked.forced
        forced = {"remeasure": "all"} if is_forced and self.measures else {}
        with refusing_bad_input():
            if self._module_config is None:
                # Snakemake has merged these into `config`. Reading them again lets an error name its file and line.
                config = Configuration(asked.config_files, values_in(asked.config_pairs) | forced)
            else:
                values = as_written(self._module_config, asked.config_files, asked.config_pairs)
                config = Configuration([], values | forced, standard=False)
            return load_studies(config, self.measures)

    @cached_property
    def _outputs(self) -> internals.Outputs:
        return internals.Outputs(self._workflow)

    @cached_property
    def _built_files(self) -> list[str]:
        return built_files(self.studies, self._outputs) if self.measures else []

    @cached_property
    def await_files_inputs(self) -> list[str]:
        """Snakemake makes no missing file for a summary that looks current, unless an input is newer than that."""
        marker = Path(self._files.output("await_files", {"suite": self.studies[0].suite}))
        stamp = marker.with_name(f".{marker.name}")
        if not all(path.exists() for path in [marker, stamp, *map(Path, self._built_files)]):
            write_whole(stamp, str(time.time()).encode())
        return [*self._built_files, str(stamp)]

    def await_built_files(self) -> None:
        """Until the user's rules have built them, this raises."""
        if self._built_files and not self._has_built_files:
            self._checkpoints.await_files.get(suite=self.studies[0].suite)
            self.studies, self._has_built_files = self._load_studies(), True  # a case has the digest of its file

    @cached_property
    def is_elsewhere(self) -> bool:
        """Whether measuring happens on a cluster or in a conda environment."""
        asked = self.command_line
        names_a_cluster = any(device.is_on_cluster for study in self.studies for device in study.devices)
        is_for_cluster = asked.submits_jobs if asked.runs_jobs else names_a_cluster
        return self.measures and (is_for_cluster or asked.uses_conda)
