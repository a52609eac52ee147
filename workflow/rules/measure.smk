wildcard_constraints:
    partition="[^/]*",


localrules:
    await_devices,


rule identify:
    """On a cluster: find the hardware and builds that a device's nodes have today."""
    input:
        studies=".snakemake/gridmark/{run}/studies.pickle",
    output:
        ".snakemake/gridmark/{run}/on-{partition}/device-{device}.pickle",
    log:
        ".snakemake/log/identify-{run}-{partition}-{device}.log",
    conda:
        "../../envs/default.yaml"
    threads: need("threads")
    resources:
        **{name: need(name) for name in NEEDS},
    shell:
        'exec sh -c "$GRIDMARK_JOB" - identify {log:q} {input.studies:q} {wildcards.device} {output:q}'


checkpoint await_devices:
    """Only then is it known what there is to measure."""
    input:
        pipeline.identities,
    output:
        touch(".snakemake/gridmark/{run}/identified"),


rule measure:
    """Measure one batch of cases into the store. The output only marks the batch as done."""
    input:
        request=".snakemake/gridmark/{run}/request.pickle",
        models=steps_before,
    output:
        touch(".snakemake/gridmark/{run}/on-{partition}/batch-{batch}.done"),
    log:
        ".snakemake/log/measure-{run}-{partition}-{batch}.log",
    conda:
        "../../envs/default.yaml"
    threads: need("threads")
    resources:
        **{name: need(name) for name in NEEDS},
        measuring=1,
    shell:
        'exec sh -c "$GRIDMARK_JOB" - measure {log:q} {input.request:q} {wildcards.batch}'
