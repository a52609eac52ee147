rule measure:
    """Measure one batch of cases into the store. The output only marks the batch as done."""
    input:
        request=".snakemake/gridmark/{run}/request.pickle",
        models=pipeline.steps_before,
    output:
        touch(".snakemake/gridmark/{run}/batch-{batch}.done"),
    log:
        ".snakemake/log/measure-{run}-{batch}.log",
    conda:
        "../../envs/default.yaml"
    resources:
        measuring=1,
    shell:
        "job measure {log:q} {input.request:q} {wildcards.batch}"
