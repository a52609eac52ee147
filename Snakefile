import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(str(workflow.current_basedir), "workflow/scripts")))

from gridmark.config.figure_kinds import CAPTIONS
from gridmark.workflow.job_inputs import need, steps_before
from gridmark.workflow.pipeline import Pipeline

# Reads and checks the configuration (see config/README.md), and sets it against the store.
pipeline = Pipeline(workflow, config, checkpoints)
# The resources of a job that runs on a device.
NEEDS = ["runtime", "mem_mb", "gpu", "gpu_model", "constraint"]


report: "workflow/report/workflow.rst"


include: "workflow/rules/models.smk"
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


onstart:
    pipeline.start()


onsuccess:
    pipeline.finish()
