rule summarise:
    """Choose the suite's rows from the store, and turn their samples into times with intervals."""
    input:
        unpack(pipeline.summary_inputs),
        code=pipeline.summary_code,
    output:
        parquet="results/{suite}/summary.parquet",
        csv=report("results/{suite}/summary.csv", caption="../report/summary.rst", category="{suite}"),
        history="results/{suite}/history.parquet",
        samples="results/{suite}/samples.parquet",
    log:
        ".snakemake/log/{suite}/summarise.log",
    localrule: True
    conda:
        "../../envs/default.yaml"
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about_suite,
        manifest=pipeline.summary_manifest,
    message:
        MESSAGE
    shell:
        "{params.gridmark_job} summarise {params.manifest:q} {output:q} --log {log:q}"


rule draw_figures:
    """Snakemake empties a directory that is an output, so figures/ is none: users keep their own files there."""
    input:
        history=rules.summarise.output.history,
        code=pipeline.report_code,
    output:
        listing="results/{suite}/figures/index.json",
        copies=report(
            directory("results/{suite}/.report/figures"),
            patterns=["{name}.svg"],
            caption="../report/figure.rst",
            category="{suite}",
            labels={"figure": "{name}"},
        ),
    log:
        ".snakemake/log/{suite}/draw_figures.log",
    localrule: True
    conda:
        "../../envs/default.yaml"
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about_suite,
        captions=CAPTIONS,
    message:
        MESSAGE
    shell:
        "{params.gridmark_job} draw {input.history:q} {output:q} --log {log:q}"


rule write_tables:
    """The macros stand for all of tables/, which is no output for the same reason."""
    input:
        history=rules.summarise.output.history,
        code=pipeline.report_code,
    output:
        macros="results/{suite}/tables/numbers.tex",
    log:
        ".snakemake/log/{suite}/write_tables.log",
    localrule: True
    conda:
        "../../envs/default.yaml"
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about_suite,
    message:
        MESSAGE
    shell:
        "{params.gridmark_job} tabulate {input.history:q} {output:q} --log {log:q}"


rule write_report:
    input:
        history=rules.summarise.output.history,
        samples=rules.summarise.output.samples,
        figures=rules.draw_figures.output.listing,
    output:
        page="results/{suite}/report.html",
        # For `snakemake --report`, whose frame shows no page beyond 2 MB.
        answers=report("results/{suite}/.report/answers.html", caption="../report/answers.rst", category="{suite}"),
        archive=report("results/{suite}/.report/report.zip", caption="../report/page.rst", category="{suite}"),
    log:
        ".snakemake/log/{suite}/write_report.log",
    localrule: True
    conda:
        "../../envs/default.yaml"
    params:
        gridmark_job=pipeline.command,
        about=pipeline.about_suite,
    message:
        MESSAGE
    shell:
        "{params.gridmark_job} report {input:q} {output:q} --log {log:q}"
