"""Measuring one job's share of a plan, a group at a time, and storing each result soon after it is known."""

from collections.abc import Sequence
from itertools import chain, groupby
from time import monotonic

from threadpoolctl import threadpool_limits

from gridmark.forecast import Forecast, in_parts
from gridmark.machine import host
from gridmark.machine.lock import alone
from gridmark.measure.measurement import Measurement
from gridmark.measure.progress import Progress
from gridmark.measure.rounds import measure_group, memory_needed
from gridmark.plan import Plan, Wanted, by_case

# A group's cases share their workers' start-up, and finish together. This is its forecast length.
GROUP_S = 60
# The share of free memory that the operands of a group may fill.
GROUP_MEMORY = 0.2
# Finished cases wait at most about this long to be stored. Each save is a file, and files slow every plan.
SAVE_S = 30


def measure_batch(plan: Plan, batch: Sequence[Wanted], later: Sequence[Wanted] = (), done: int = 0) -> None:
    """`later` and `done` are the shares of the run's other jobs. They only count towards the progress shown."""
    forecast = Forecast(plan.store, plan.study.effort)
    room = GROUP_MEMORY * host.usable_memory()

    def share(libraries: list[Wanted]) -> float:
        return max(forecast.total(libraries) / GROUP_S, memory_needed(libraries[0].case) / room)

    # Idle threads of our own BLAS would spin on the CPUs that are being measured.
    with threadpool_limits(1), Progress(forecast, [*batch, *later], done) as progress:
        for _, on_device in groupby(by_case(batch), lambda libraries: libraries[0].build.device.name):
            for cases in in_parts(on_device, share):
                with alone():
                    _measure_and_store(plan, list(chain(*cases)), progress)


def _measure_and_store(plan: Plan, group: list[Wanted], progress: Progress) -> None:
    plan.store.refresh()  # another run may have measured these while we waited for the machine
    progress.skip(each for each in group if not plan.is_new(each))
    rows, saved_at = [], monotonic()
    try:
        for each in measure_group([Measurement(each, plan.study.effort) for each in group if plan.is_new(each)]):
            progress.show(each)
            if each.is_finished:
                rows.append(each.row())
            if rows and monotonic() - saved_at > SAVE_S:
                ready, rows, saved_at = rows, [], monotonic()
                plan.store.append(ready)
    finally:
        if rows:
            plan.store.append(rows)
