# What a job on a device asks a cluster for, besides threads. A profile may also set `launcher`: what starts the job's
# command within its allocation.
RESOURCES = ["runtime", "mem_mb", "gpu", "gpu_model", "constraint"]


rule identify:
    """On a cluster: find the hardware and builds that a device's nodes have today. Turn 2 follows new environments."""
    input:
        unpack(pipeline.inputs("identify")),
    output:
        ".snakemake/gridmark/{suite}/{device}@{partition}/found-{turn}.json",
    log:
        ".snakemake/log/{suite}/identify-{device}@{partition}-{turn}.log",
    wildcard_constraints:
        partition="[^/]*",
    conda:
        "../../envs/default.yaml"
    threads: pipeline.resource("identify", "threads")
    resources:
        **{name: pipeline.resource("identify", name) for name in RESOURCES},
        launcher="",
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about("identify"),
    message:
        MESSAGE
    shell:
        "{resources.launcher} {params.gridmark_job} identify {input.manifest:q} {output:q} --log {log:q}"


checkpoint await_devices:
    """Only when every device has been identified is it known what there is to measure."""
    input:
        pipeline.node_findings,
    output:
        touch(".snakemake/gridmark/{suite}/identified-{turn}"),
    localrule: True
    params:
        about=pipeline.about_suite,
    message:
        MESSAGE


rule measure:
    """Measure one batch of cases into results/store. The output only marks the batch as done."""
    input:
        unpack(pipeline.inputs("measure")),
    output:
        touch(".snakemake/gridmark/{suite}/{device}@{partition}/batch-{batch}"),
    log:
        ".snakemake/log/{suite}/measure-{device}@{partition}-{batch}.log",
    wildcard_constraints:
        partition="[^/]*",
    conda:
        "../../envs/default.yaml"
    threads: pipeline.resource("measure", "threads")
    resources:
        **{name: pipeline.resource("measure", name) for name in RESOURCES},
        launcher="",
        measuring=1,
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about("measure"),
    message:
        MESSAGE
    shell:
        "{resources.launcher} {params.gridmark_job} measure {input.manifest:q} --log {log:q}"
