wildcard_constraints:
    suite="[^/]+",


localrules:
    summarise,
    draw_figures,
    write_report,


rule summarise:
    input:
        request=pipeline.request,
        batches=pipeline.batches,
        code=pipeline.summary_code,
    output:
        parquet="results/{suite}/summary.parquet",
        csv="results/{suite}/summary.csv",
    log:
        ".snakemake/log/summarise-{suite}.log",
    conda:
        "../../envs/default.yaml"
    params:
        gridmark=pipeline.command,
    shell:
        "exec {params.gridmark:q} summarise {log:q} {input.request:q} {wildcards.suite:q} {output:q}"


rule draw_figures:
    input:
        summary=rules.summarise.output.parquet,
        code=pipeline.report_code,
    output:
        directory("results/{suite}/figures"),
    log:
        ".snakemake/log/draw_figures-{suite}.log",
    conda:
        "../../envs/default.yaml"
    params:
        gridmark=pipeline.command,
    shell:
        "exec {params.gridmark:q} draw {log:q} {input.summary:q} {output:q}"


rule write_report:
    input:
        summary=rules.summarise.output.parquet,
        figures=rules.draw_figures.output[0],
    output:
        "results/{suite}/report.html",
    log:
        ".snakemake/log/write_report-{suite}.log",
    conda:
        "../../envs/default.yaml"
    params:
        gridmark=pipeline.command,
    shell:
        "exec {params.gridmark:q} report {log:q} {wildcards.suite:q} {input.summary:q} {input.figures:q} {output:q}"
