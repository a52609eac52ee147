"""What each rule's job does. Each imports only what it needs, since every job pays for its imports."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from gridmark.base.folders import STORE
from gridmark.machine.lock import between_visits


def prepare(manifest: Path) -> None:
    from gridmark.base.json_files import read_json
    from gridmark.prepare.steps import take_job
    from gridmark.workflow.manifests import StepManifest

    job = read_json(manifest, StepManifest)
    take_job(job.steps, job.timeout)


def identify(manifest: Path, findings: Path) -> None:
    from gridmark.base.json_files import read_json
    from gridmark.plan.cases import plan_cases
    from gridmark.plan.cluster_nodes import NodeFindings, write_findings
    from gridmark.workflow.manifests import IdentifyManifest

    studies = read_json(manifest, IdentifyManifest).studies
    write_findings(findings, {study.suite: NodeFindings.of(plan_cases(study, afresh=True)) for study in studies})


def measure(manifest: Path) -> None:
    from gridmark.base.json_files import read_json
    from gridmark.measure.batch import measure_batch
    from gridmark.measure.progress import OtherJobs
    from gridmark.plan import Plan
    from gridmark.plan.cases import plan_cases
    from gridmark.store import Store
    from gridmark.workflow.job_folders import measuring
    from gridmark.workflow.manifests import MeasureManifest

    job = read_json(manifest, MeasureManifest)
    plan = Plan(job.study, Store(STORE), plan_cases(job.study), set(job.superseded))
    left = [batch for batch in job.other_batches if not batch.output.exists()]
    others = OtherJobs(
        cases_done=sum(batch.cases for batch in job.other_batches if batch not in left),
        cases_left=sum(batch.cases for batch in left),
        seconds_left=sum(batch.seconds for batch in left),
    )
    with measuring(job.study.suite) if job.is_local else nullcontext():
        measure_batch(plan, plan.cases, others, retry_steps=False)


def summarise(manifest: Path, parquet: Path, csv: Path, history: Path, samples: Path) -> None:
    from gridmark.base.json_files import read_json
    from gridmark.plan import cluster_nodes, make_plan
    from gridmark.plan.cases import plan_cases
    from gridmark.store import Store
    from gridmark.workflow.manifests import SummariseManifest

    job = read_json(manifest, SummariseManifest)
    findings = cluster_nodes.read_findings(job.node_findings, job.study.suite)
    plan = make_plan(
        job.study, Store(STORE), cluster_nodes.cases_on_nodes(findings) if findings else plan_cases(job.study)
    )
    # A cluster's job may have run on another kind of node than the one that was identified.
    addresses = plan.addresses if findings else plan.measured_addresses(job.new)
    with between_visits("write the summary"):
        from gridmark.analysis.selection import Selection
        from gridmark.analysis.summary import write_summary

        parquet.parent.mkdir(parents=True, exist_ok=True)
        write_summary(Selection(plan.study, plan.store, addresses), parquet, csv, history, samples)


def draw(history: Path, listing: Path, copies: Path) -> None:
    """`copies` gets the figures for `snakemake --report`, which takes them only from a directory that is an output."""
    with between_visits("draw the figures"):
        import pandas as pd

        from gridmark.analysis.declared import declared_in
        from gridmark.report.figures import write_figures
        from gridmark.report.folders import replacing_own_files

        with replacing_own_files(listing.parent) as draft:
            write_figures(pd.read_parquet(history), draft, declared_in(history)[0])
            copies.mkdir(parents=True, exist_ok=True)
            for svg in draft.glob("*.svg"):
                (copies / svg.name).write_bytes(svg.read_bytes())


def tabulate(history: Path, macros: Path) -> None:
    with between_visits("write the tables"):
        import pandas as pd

        from gridmark.analysis.declared import declared_in
        from gridmark.report.folders import replacing_own_files
        from gridmark.report.tables import write_tables
        from gridmark.report.vega import vega_script

        with replacing_own_files(macros.parent) as draft:
            write_tables(pd.read_parquet(history), draft, declared_in(history)[1])
        vega_script()  # for the page, which must wait for the figures anyway


def report(history: Path, samples: Path, listing: Path, page: Path, overview: Path, archive: Path) -> None:
    with between_visits("write the report"):
        import pandas as pd

        from gridmark.base.files import write_whole
        from gridmark.report.page import archived, write_page

        text = write_page(page.parent.name, pd.read_parquet(history), pd.read_parquet(samples), listing.parent, page)
        write_whole(overview, text.encode())
        write_whole(archive, archived(page))


JOBS: list[Callable[..., None]] = [prepare, identify, measure, summarise, draw, tabulate, report]
