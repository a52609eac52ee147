# Expands a suite into jobs that measure into the store, then writes a summary, figures, tables and a report.
# config/README.md describes the configuration, and docs/workflow.md the rules and how to add your own.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(str(workflow.current_basedir), "workflow/scripts")))

from gridmark.config.figure_kinds import CAPTIONS
from gridmark.workflow.pipeline import Pipeline

# It checks the configuration, sets it against the store, and writes a JSON manifest for each job that has work to do.
pipeline = Pipeline(workflow, config, rules, checkpoints)
# What Snakemake prints for a job: its wildcards, device, libraries and number of cases, and why it runs.
MESSAGE = "rule {rule}\n{params.about}"


report: "workflow/report/workflow.rst"


wildcard_constraints:
    suite="[^/]+",


include: "workflow/rules/prepare.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/report.smk"


rule all:
    """Measure what the store lacks, then write the summary, figures and report."""
    default_target: True
    input:
        pipeline.results,


rule figures:
    """Write the same from stored results alone. With this target nothing is ever measured."""
    input:
        pipeline.stored_results,


rule models:
    """Export and convert the models that have yet to be measured, and stop there."""
    input:
        pipeline.models,


onsuccess:
    pipeline.finish()
