"""`gridmark measure`"""

from pathlib import Path
from typing import Annotated

import typer

from gridmark.base.errors import InputError
from gridmark.base.files import require_writable
from gridmark.base.folders import RESULTS, STORE
from gridmark.cli.options import Files, Folder, MoreValues, SuiteName, Values, read_configuration


def measure(
    suite: SuiteName = None,
    config: Values = None,
    more: MoreValues = None,
    case: Annotated[
        str | None, typer.Option(help="One case in place of a suite: '{workload: gemm, m: 64, ...}'.")
    ] = None,
    files: Files = None,
    folder: Folder = Path(),
) -> None:
    """Measure into the store, without Snakemake and without figures."""
    from gridmark.analysis.selection import Selection, require_results
    from gridmark.analysis.summary import history_of
    from gridmark.config import load_case, load_studies
    from gridmark.measure.batch import measure_batch
    from gridmark.plan import new_cases, plan_with_environments, remeasuring
    from gridmark.report.closing import print_outcome
    from gridmark.store import Store

    if suite and case:
        raise InputError("--case takes the place of a suite, so it cannot go with --suite")
    configuration = read_configuration(config, more, files, folder, suite)
    require_writable(RESULTS, STORE)
    studies, store = [load_case(configuration, case)] if case else load_studies(configuration), Store(STORE)
    plans = [plan_with_environments(study, store, afresh=bool(study.remeasure)) for study in studies]
    for plan, new in zip(plans, new_cases(plans), strict=True):
        remeasuring.begin(plan.study, plan.superseded)
        measure_batch(plan, new)
        remeasuring.end(plan.study)
        store.refresh()
    selections = [Selection(plan.study, store, plan.addresses) for plan in plans]
    for selection in selections:
        if selection.current:
            print_outcome(history_of(selection))
    require_results(selections)
