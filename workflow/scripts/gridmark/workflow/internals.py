"""What gridmark must know of Snakemake's command line, for which Snakemake has no documented interface.

No other file touches the `workflow` object. tests/workflow/test_internals.py holds each answer to the real Snakemake.
"""

from pathlib import Path
from typing import Any, NamedTuple


class CommandLine(NamedTuple):
    targets: set[str]
    force_all: bool
    forced: set[str]  # the arguments of --forcerun
    config_files: list[Path]
    config_pairs: list[str]  # the arguments of --config as they were written: Snakemake turns 1.10 into 1.1
    is_dry_run: bool
    runs_jobs: bool  # false for a dry run, --dag, --report and the like
    submits_jobs: bool  # to a cluster. A dry run does not tell
    uses_conda: bool
    is_spawned: bool  # by another Snakemake, to run one job: on a cluster, or for a rule with a `run` block


def command_line(workflow: Any) -> CommandLine:
    """Ask only while the graph of jobs is being built: Snakemake sets some of these after it has read the Snakefile."""
    return CommandLine(
        targets=set(map(str, workflow.dag_settings.targets)),
        force_all=workflow.dag_settings.forceall,
        forced=set(map(str, workflow.dag_settings.forcerun)),
        config_files=list(map(Path, workflow.configfiles)),
        config_pairs=list(workflow.config_settings.config_args),
        is_dry_run=workflow.dryrun,
        runs_jobs=workflow.executor_plugin is not None and not workflow.dryrun,
        submits_jobs=workflow.non_local_exec,
        uses_conda=any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method),
        is_spawned=not workflow.is_main_process,
    )


class Outputs:
    """What all rules can make, the user's too."""

    def __init__(self, workflow: Any) -> None:
        self._patterns = [output for rule in workflow.rules for output in rule.output]
        self.plain = [str(output) for output in self._patterns if not output.contains_wildcard()]

    def has(self, path: str) -> bool:
        return any(output.match(path) for output in self._patterns)


def is_module(workflow: Any) -> bool:
    """Whether another workflow is using ours through `module`. Ask while our Snakefile is being read."""
    return not workflow.modifier.is_main_snakefile()


def name_of(rules: Any, rule: str) -> str:
    """The name that one of our rules has on the command line. `use rule ... as` may have changed it."""
    return str(getattr(rules, rule).rule.name)
