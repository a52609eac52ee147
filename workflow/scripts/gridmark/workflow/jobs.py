"""The commands that Snakemake's rules run. Each imports only what it needs, since every job pays for that."""

import json
import logging
import pickle
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from gridmark.base.errors import InputError, stop
from gridmark.machine.linux import die_with_parent
from gridmark.machine.lock import beside_others


def identify(request_file: str, number: str, out: str) -> None:
    from gridmark.plan.survey import survey
    from gridmark.workflow.request import Request

    request = Request.read(Path(request_file))
    studies = (request.study_on(suite, request.devices[int(number)]) for suite in request.studies)
    Path(out).write_bytes(pickle.dumps({each.suite: survey(each, afresh=True) for each in studies}))


def measure(request_file: str, number: str) -> None:
    from gridmark.base.folders import STORE
    from gridmark.measure.batch import measure_batch
    from gridmark.plan import make_plan
    from gridmark.plan.survey import survey
    from gridmark.store import Store
    from gridmark.workflow.request import Request

    request = Request.read(path := Path(request_file))
    batch = request.batches[int(number)]
    plan = make_plan(
        request.studies[batch.suite], Store(STORE), survey(request.study_on(batch.suite, batch.needs.device))
    )
    # On a cluster the others run elsewhere, and each job tells only its own progress.
    others = {
        index: each
        for index, each in enumerate(request.batches)
        if (each.suite, each.needs.device) == (batch.suite, batch.needs.device)
        and each is not batch
        and not request.surveys
    }
    done = [others.pop(index) for index in list(others) if request.batch_marker(path, index).exists()]
    later = batch._replace(members=frozenset().union(*(each.members for each in others.values())))
    measure_batch(plan, batch.select(plan), later.select(plan), sum(len(each.members) for each in done), retry=False)


def prepare(request_file: str, name: str) -> None:
    from gridmark.prepare.steps import take
    from gridmark.workflow.request import Request

    request = Request.read(Path(request_file))
    take(request.steps[name], next(iter(request.studies.values())).effort.timeout)


def summarise(request_file: str, suite: str, *outputs: str) -> None:
    from gridmark.base.folders import STORE
    from gridmark.plan import make_plan
    from gridmark.store import Store
    from gridmark.workflow.request import Request

    request = Request.read(Path(request_file))
    plan = make_plan(request.studies[suite], Store(STORE), request.surveys.get(suite))
    with beside_others():
        from gridmark.analysis.selection import Selection
        from gridmark.analysis.summary import write_summary

        write_summary(Selection(plan), *map(Path, outputs))


@beside_others()
def draw(summary: str, folder: str) -> None:
    import pyarrow.parquet as pq

    from gridmark.analysis.summary import FIGURES_KEY
    from gridmark.config.figure_kinds import Figure
    from gridmark.report.figures import write_figures

    table = pq.read_table(summary)
    declared = [Figure(**each) for each in json.loads(table.schema.metadata[FIGURES_KEY])]
    write_figures(table.to_pandas(), Path(folder), declared)


@beside_others()
def tabulate(history: str, folder: str) -> None:
    import pandas as pd

    from gridmark.report.tables import write_tables

    write_tables(pd.read_parquet(history), Path(folder))


@beside_others()
def report(suite: str, history: str, samples: str, figures: str, out: str) -> None:
    import pandas as pd

    from gridmark.report.page import write_page

    write_page(suite, pd.read_parquet(history), pd.read_parquet(samples), Path(figures), Path(out))


COMMANDS: list[Callable[..., None]] = [identify, prepare, measure, summarise, draw, tabulate, report]


def main(name: str, log: str, *arguments: str) -> None:
    logging.raiseExceptions = False  # a log that cannot be written is no reason to stop
    logging.basicConfig(filename=log, filemode="w", format="%(asctime)s %(message)s", encoding="utf-8")
    logging.getLogger("gridmark").setLevel(logging.INFO)
    # However it is stopped, a job first stores what it has measured.
    for request_to_stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(request_to_stop, signal.default_int_handler)
    die_with_parent("SIGTERM")
    try:
        next(each for each in COMMANDS if each.__name__ == name)(*arguments)
    except KeyboardInterrupt:
        sys.exit(130)
    except InputError as error:
        stop(error)
    except OSError as error:  # such as a full disk
        stop(f"{error}; once that is put right, the same command resumes", status=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
