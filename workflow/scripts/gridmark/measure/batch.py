"""Measuring one job's share of a plan, and storing each result soon after it is known."""

from collections.abc import Sequence
from contextlib import closing
from time import monotonic

from gridmark.machine.lock import alone
from gridmark.measure.groups import in_groups, measure_group
from gridmark.measure.journal import Journal
from gridmark.measure.measurement import Measurement
from gridmark.measure.progress import Progress
from gridmark.plan import Plan
from gridmark.plan.forecast import Forecast
from gridmark.plan.survey import Wanted
from gridmark.prepare.steps import take_all

# Finished cases wait at most about this long to be stored. Each save is a file, and files slow every plan.
SAVE_S = 45


def measure_batch(
    plan: Plan, batch: Sequence[Wanted], later: Sequence[Wanted] = (), done: int = 0, retry: bool = True
) -> None:
    """`later` and `done` are the shares of the run's other jobs. They only count towards the progress shown."""
    # Under Snakemake they have all ended, and one that failed there must not be tried again.
    take_all([each for each in plan.pending_steps(batch) if retry or not each.has_ended], plan.study.effort.timeout)
    forecast = Forecast(plan.store, plan.study.effort)
    with Progress(forecast, [*batch, *later], done) as progress:
        for group in in_groups(batch, forecast):
            with alone():
                plan.store.refresh()  # another run may have measured these while we waited for the machine
                progress.skip(each for each in group if not plan.is_new(each))
                new = [Measurement(each, plan.study.effort) for each in group if plan.is_new(each)]
                _measure_and_store(new, Journal(plan.store), progress)


def _measure_and_store(group: list[Measurement], journal: Journal, progress: Progress) -> None:
    finished: list[Measurement] = []

    def settle(measurement: Measurement) -> None:
        measurement.stop_if_settled()
        progress.show(measurement)
        if measurement.is_finished:
            finished.append(measurement)

    def save() -> None:
        ready, finished[:] = finished[:], []
        journal.store.append([each.row() for each in ready])
        for each in ready:
            journal.forget(each)

    for each in group:
        journal.resume(each)
        if each.visits:
            settle(each)
    saved_at = monotonic()
    try:
        with closing(measure_group([each for each in group if not each.is_finished], paced=True)) as visited:
            for each in visited:
                if not each.failure:
                    journal.note_last_visit(each)
                settle(each)
                if monotonic() - saved_at > SAVE_S:
                    save()
                    saved_at = monotonic()
    finally:
        save()
