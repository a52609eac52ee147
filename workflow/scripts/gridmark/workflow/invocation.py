"""What Snakemake was asked to do, and where its jobs will run."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from gridmark.base.errors import refusing_bad_input
from gridmark.config import Configuration, load_studies
from gridmark.config.study import Study


class Invocation:
    """Snakemake tells its targets only after reading the Snakefile. A cluster job never asks for the studies."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self._module_config = None if workflow.modifier.is_main_snakefile() else config
        self.in_conda = any(each.name == "CONDA" for each in workflow.deployment_settings.deployment_method)
        # A module's rules have other names, so the rule `figures` says so itself.
        self.wants_figures = False

    @property
    def targets(self) -> set[str]:
        return set(map(str, self._workflow.dag_settings.targets))

    @property
    def is_dry(self) -> bool:
        return bool(self._workflow.dryrun)

    @property
    def measures(self) -> bool:
        wants_figures = self.wants_figures or "figures" in self.targets
        return not wants_figures or any(each.endswith("all") for each in self.targets)

    @cached_property
    def studies(self) -> dict[str, Study]:
        workflow, asked = self._workflow, self._workflow.dag_settings
        forced = {"remeasure": "all"} if self.measures and (asked.forceall or "measure" in asked.forcerun) else {}
        with refusing_bad_input():
            if self._module_config is None:
                # Snakemake has merged these already. Taking them apart again lets an error name its file.
                files = list(map(Path, workflow.configfiles))
                config = Configuration(files, {**workflow.config_settings.config, **forced})
            else:
                config = Configuration([], {**self._module_config, **forced}, standard=False)
            return {each.suite: each for each in load_studies(config, self.measures)}

    @cached_property
    def is_elsewhere(self) -> bool:
        """Whether measuring happens on a cluster or in a conda environment. A dry run does not tell its executor."""
        names_a_cluster = any(each.is_on_cluster for study in self.studies.values() for each in study.devices)
        is_for_cluster = bool(self._workflow.non_local_exec) or (self.is_dry and names_a_cluster)
        return self.measures and (is_for_cluster or self.in_conda)
