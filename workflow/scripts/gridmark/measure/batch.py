"""Measuring one job's share of a plan, and storing each result soon after it is known."""

from collections.abc import Sequence
from contextlib import closing
from time import monotonic

from gridmark.machine.lock import alone
from gridmark.measure.groups import in_groups, measure_group
from gridmark.measure.journal import Journal
from gridmark.measure.measurement import Measurement
from gridmark.measure.progress import NO_OTHER_JOBS, OtherJobs, Progress
from gridmark.plan import Plan
from gridmark.plan.cases import PlannedCase
from gridmark.plan.forecast import Forecast
from gridmark.prepare import steps

# Finished cases wait at most about this long to be stored. Each save is a file, and many files slow every plan.
SAVE_S = 45


def measure_batch(
    plan: Plan, batch: Sequence[PlannedCase], others: OtherJobs = NO_OTHER_JOBS, retry_steps: bool = True
) -> None:
    """Take the steps that the cases still need, and measure them. `others` only counts towards the progress shown.

    Under Snakemake, jobs have just taken the steps, so `retry_steps` is off there.
    """
    pending = steps.pending(planned.step for planned in batch)
    steps.take_all([step for step in pending if retry_steps or not step.has_ended], plan.study.effort.timeout)
    forecast = Forecast(plan.store, plan.study.effort)
    with Progress(forecast, batch, others) as progress:
        for group in in_groups(batch, forecast):
            with alone():
                plan.store.refresh()  # another run may have measured these while we waited for the machine
                progress.skip(planned for planned in group if not plan.why_missing(planned))
                missing = [Measurement(planned, plan.study.effort) for planned in group if plan.why_missing(planned)]
                _measure_and_store(missing, Journal(plan.store), progress)


def _measure_and_store(group: list[Measurement], journal: Journal, progress: Progress) -> None:
    finished: list[Measurement] = []

    def update(measurement: Measurement) -> None:
        measurement.stop_if_settled()
        progress.show(measurement)
        if measurement.is_finished:
            finished.append(measurement)

    def save() -> None:
        ready, finished[:] = finished[:], []
        journal.store.append(measurement.row() for measurement in ready)
        for measurement in ready:
            journal.forget(measurement)

    for measurement in group:
        journal.resume(measurement)
        if measurement.visits:
            update(measurement)
    unfinished, saved_at = [measurement for measurement in group if not measurement.is_finished], monotonic()
    try:
        with closing(measure_group(unfinished, paced=True)) as visited:
            for measurement in visited:
                if not measurement.failure:
                    journal.note_last_visit(measurement)
                update(measurement)
                if monotonic() - saved_at > SAVE_S:
                    save()
                    saved_at = monotonic()
    finally:
        save()
