# These run where Snakemake does, since a cluster's nodes may be offline. What they make is kept in results/.models
# or the user's cache, and outlives a run; a job's output only marks that it has ended.


checkpoint await_files:
    """What your own rules build for a library or a case decides what there is to measure."""
    input:
        pipeline.built_files,
    output:
        touch(".snakemake/gridmark/.built/{suite}"),
    localrule: True
    params:
        about=pipeline.about_suite,
    message:
        MESSAGE


rule export_model:
    """Seed a model's weights and inputs, compute its reference output, and write it as ONNX if that is needed."""
    input:
        unpack(pipeline.inputs("export_model")),
    output:
        touch(".snakemake/gridmark/{suite}/exported/{step}"),
    log:
        ".snakemake/log/{suite}/prepare-{step}.log",
    localrule: True
    conda:
        "../../envs/default.yaml"
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about("export_model"),
    message:
        MESSAGE
    shell:
        "{params.gridmark_job} prepare {input.manifest:q} --log {log:q}"


use rule export_model as convert_model with:
    input:
        unpack(pipeline.inputs("convert_model")),
    output:
        touch(".snakemake/gridmark/{suite}/converted/{step}"),
    localrule: True
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about("convert_model"),


use rule export_model as build_environment with:
    input:
        unpack(pipeline.inputs("build_environment")),
    output:
        touch(".snakemake/gridmark/{suite}/built/{step}"),
    localrule: True
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about("build_environment"),
