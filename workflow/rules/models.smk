# A cluster's nodes may be offline. What these rules make is kept in results/.models; an output only marks its end.
localrules:
    export_model,
    convert_model,
    build_environment,


rule export_model:
    """Seed a model's weights and inputs, and compute its reference."""
    input:
        request=".snakemake/gridmark/{run}/request.pickle",
        before=steps_before,
    output:
        touch(".snakemake/gridmark/{run}/export-{step}.done"),
    log:
        ".snakemake/log/prepare-{run}-{step}.log",
    conda:
        "../../envs/default.yaml"
    shell:
        'exec sh -c "$GRIDMARK_JOB" - prepare {log:q} {input.request:q} {wildcards.step}'


use rule export_model as convert_model with:
    output:
        touch(".snakemake/gridmark/{run}/convert-{step}.done"),


use rule export_model as build_environment with:
    output:
        touch(".snakemake/gridmark/{run}/environment-{step}.done"),
