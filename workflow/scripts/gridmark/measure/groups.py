"""A group of cases whose inputs are in memory together, measured round after round until all have finished."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain, groupby

from threadpoolctl import threadpool_limits

from gridmark.base.errors import Failure
from gridmark.machine import host
from gridmark.machine.load import LoadWatch
from gridmark.measure.checker import Checker
from gridmark.measure.measurement import Measurement
from gridmark.measure.reference_state import StateWatch
from gridmark.measure.references import References
from gridmark.measure.rounds import Round, shuffled_by
from gridmark.measure.sensors import sensors_of
from gridmark.measure.workers import Workers
from gridmark.plan.cases import PlannedCase, by_case
from gridmark.plan.forecast import GROUP_S, Forecast, in_parts
from gridmark.worker.arena import Arena
from gridmark.workloads import Case

# The share of free memory that the operands of a group may fill.
GROUP_MEMORY = 0.2
# A baseline takes part in another library's rounds unless its visits cost this many times as much.
BASELINE_COST = 2


def in_groups(cases: Sequence[PlannedCase], forecast: Forecast) -> Iterator[list[PlannedCase]]:
    """Cut cases into groups of one device that fit both GROUP_S and the memory."""
    room = GROUP_MEMORY * host.usable_memory()

    def share(libraries: list[PlannedCase]) -> float:
        return max(forecast.total(libraries) / GROUP_S, max(planned.case.nbytes for planned in libraries) / room)

    for _, on_device in groupby(by_case(cases), lambda libraries: libraries[0].build.device.name):
        for part in in_parts(on_device, share):
            yield list(chain(*part))


def measure_group(group: Sequence[Measurement], paced: bool) -> Generator[Measurement]:
    """Yield a measurement after each visit, and when it fails without one. The caller decides when each stops.

    If `paced`, a case that can afford only a few rounds skips some, so that its own span the group's whole time.
    """
    if not group:
        return
    free_bytes, device = host.usable_memory(), group[0].build.device
    for measurement in group:
        try:
            _require_runnable(measurement, free_bytes)
        except Failure as failure:
            measurement.failure = failure
            yield measurement

    # Idle threads of the parent's own BLAS would spin on the CPUs that are being measured.
    with (
        closing(Arena()) as arena,
        closing(References(group[0].effort.timeout)) as references,
        closing(Workers(arena.descriptor)) as workers,
        threadpool_limits(1),
    ):
        cases = dict.fromkeys(measurement.case for measurement in group if not measurement.is_finished)
        arena.reserve_shared(cases)
        checkers = {case: Checker(references.serving(case), arena) for case in cases}
        load = LoadWatch(device.cpus, min(measurement.effort.budget for measurement in group), references.processes)
        sensors = sensors_of(device, group[0].effort.budget)
        state = StateWatch(device) if device.kind == "cpu" else None
        while unfinished := [measurement for measurement in group if not measurement.is_finished]:
            due, current = _due(unfinished) if paced else unfinished, Round(workers, checkers, load, sensors, state)
            # A GPU may admit only one process at a time, so there each library has its part of the round to itself.
            for together in [due] if device.kind == "cpu" else shuffled_by(due, lambda measurement: measurement.build):
                yield from current.run(together)
        if state:
            state.save()


def _due(unfinished: list[Measurement]) -> list[Measurement]:
    """Those whose progress is within one short round of the one that is furthest behind.

    The quicker libraries of their cases come along, so that any two libraries share the slower one's rounds.
    """
    limit = min(
        measurement.progress + measurement.effort.round_cost_s / measurement.effort.budget for measurement in unfinished
    )
    slowest: dict[Case, float] = {}
    for measurement in unfinished:
        if measurement.progress <= limit:
            slowest[measurement.case] = max(measurement.round_budgets, slowest.get(measurement.case, 0))
    return [
        measurement
        for measurement in unfinished
        if measurement.round_budgets <= slowest.get(measurement.case, 0) * (BASELINE_COST if measurement.rivals else 1)
    ]


def _require_runnable(measurement: Measurement, free_bytes: float) -> None:
    case, answer = measurement.case, measurement.build.answer
    if answer.status != "ok":
        raise Failure(answer.status, answer.reason or "")
    case.require()
    if (needed := 3 * case.nbytes) > free_bytes:  # the arena's, its copy with hard inputs, and the worker's
        raise Failure("oom", f"needs {needed / 2**30:,.1f} GiB of memory; {free_bytes / 2**30:.1f} are free")
