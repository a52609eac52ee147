wildcard_constraints:
    suite="[^/]+",


localrules:
    summarise,
    draw_figures,
    write_tables,
    write_report,


rule summarise:
    input:
        request=pipeline.request,
        batches=pipeline.batches,
        code=pipeline.summary_code,
    output:
        parquet="results/{suite}/summary.parquet",
        csv=report("results/{suite}/summary.csv", caption="../report/summary.rst", category="{suite}"),
        history="results/{suite}/history.parquet",
        samples="results/{suite}/samples.parquet",
    log:
        ".snakemake/log/summarise-{suite}.log",
    conda:
        "../../envs/default.yaml"
    shell:
        'exec sh -c "$GRIDMARK_JOB" - summarise {log:q} {input.request:q} {wildcards.suite:q} {output:q}'


rule draw_figures:
    input:
        summary=rules.summarise.output.parquet,
        code=pipeline.report_code,
    output:
        report(
            directory("results/{suite}/figures"),
            patterns=["{name}.svg"],
            caption="../report/figure.rst",
            category="{suite}",
            labels={"figure": "{name}"},
        ),
    log:
        ".snakemake/log/draw_figures-{suite}.log",
    conda:
        "../../envs/default.yaml"
    params:
        captions=CAPTIONS,
    shell:
        'exec sh -c "$GRIDMARK_JOB" - draw {log:q} {input.summary:q} {output:q}'


rule write_tables:
    input:
        history=rules.summarise.output.history,
        code=pipeline.report_code,
    output:
        directory("results/{suite}/tables"),
    log:
        ".snakemake/log/write_tables-{suite}.log",
    conda:
        "../../envs/default.yaml"
    shell:
        'exec sh -c "$GRIDMARK_JOB" - tabulate {log:q} {input.history:q} {output:q}'


rule write_report:
    input:
        history=rules.summarise.output.history,
        samples=rules.summarise.output.samples,
        figures=rules.draw_figures.output[0],
    output:
        report("results/{suite}/report.html", caption="../report/page.rst", category="{suite}"),
    log:
        ".snakemake/log/write_report-{suite}.log",
    conda:
        "../../envs/default.yaml"
    shell:
        'exec sh -c "$GRIDMARK_JOB" - report {log:q} {wildcards.suite:q} {input:q} {output:q}'
