"""Measuring one job's share of a plan, and storing each result soon after it is known."""

from collections.abc import Sequence
from contextlib import closing
from time import monotonic

from gridmark.machine.lock import alone
from gridmark.measure.budgets import SharedBudget
from gridmark.measure.groups import in_groups, measure_group
from gridmark.measure.journal import Journal
from gridmark.measure.measurement import Measurement
from gridmark.measure.progress import NO_OTHER_JOBS, OtherJobs, Progress
from gridmark.measure.rows import row_of
from gridmark.plan import Plan
from gridmark.plan.baselines import baselines_of, companions_of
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
    companions = set(companions_of(plan, filter(plan.why_missing, batch)))
    batch = [planned for planned in batch if planned not in companions]
    with Progress(forecast, batch, others) as progress:
        for group in in_groups(batch, forecast):
            with alone():
                plan.store.refresh()  # another run may have measured these while we waited for the machine
                progress.skip(planned for planned in group if not plan.why_missing(planned))
                progress.begin_group(filter(plan.why_missing, group))
                _measure_and_store(*_paired(plan, list(filter(plan.why_missing, group))), Journal(plan.store), progress)


def _paired(plan: Plan, missing: list[PlannedCase]) -> tuple[list[Measurement], list[Measurement]]:
    """The measurements of these cases, and of the stored baselines that are timed beside them."""
    baselines = baselines_of(plan, missing)
    made = {
        planned: Measurement(planned, plan.study.effort) for planned in dict.fromkeys([*missing, *baselines.values()])
    }
    for planned, baseline in baselines.items():
        made[planned].pair_with(made[baseline])
    measurements = list(made.values())
    return measurements[: len(missing)], measurements[len(missing) :]


def _measure_and_store(
    group: list[Measurement], companions: list[Measurement], journal: Journal, progress: Progress
) -> None:
    finished: list[Measurement] = []
    budget = SharedBudget(group, companions)

    def update(measurement: Measurement) -> None:
        ended = [each for each in budget.stop_settled(measurement) if each not in companions]
        finished.extend(ended)
        for changed in {measurement, *ended} - set(companions):
            progress.show(changed)

    def save() -> None:
        ready, finished[:] = finished[:], []
        journal.store.append(row_of(measurement) for measurement in ready)
        for measurement in ready:
            journal.forget(measurement)

    for measurement in group:
        journal.resume(measurement)
    for measurement in group:
        if measurement.visits and not measurement.stopped:
            update(measurement)
    unfinished = [measurement for measurement in [*group, *companions] if not measurement.is_finished]
    saved_at = monotonic()
    try:
        with closing(measure_group(unfinished, paced=True)) as visited:
            for measurement in visited:
                if not measurement.failure and measurement not in companions:
                    journal.note_last_visit(measurement)
                update(measurement)
                if monotonic() - saved_at > SAVE_S:
                    save()
                    saved_at = monotonic()
    finally:
        save()
