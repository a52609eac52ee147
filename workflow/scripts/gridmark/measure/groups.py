"""A group of cases whose inputs are in memory together, measured round after round until all have finished."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain, groupby

import numpy as np
from threadpoolctl import threadpool_limits

from gridmark.base.digests import digest
from gridmark.base.errors import Failure
from gridmark.config.study import ROUND_COST_S
from gridmark.machine import host
from gridmark.machine.load import LoadWatch
from gridmark.measure.measurement import Measurement
from gridmark.measure.rounds import Prepared, Round, shuffled_by
from gridmark.plan import by_case
from gridmark.plan.forecast import GROUP_S, Forecast, in_parts
from gridmark.plan.survey import Wanted
from gridmark.worker.arena import Arena
from gridmark.workloads import Case

# The share of free memory that the operands of a group may fill.
GROUP_MEMORY = 0.2


def in_groups(wanted: Sequence[Wanted], forecast: Forecast) -> Iterator[list[Wanted]]:
    room = GROUP_MEMORY * host.usable_memory()

    def share(libraries: list[Wanted]) -> float:
        return max(forecast.total(libraries) / GROUP_S, max(each.case.nbytes for each in libraries) / room)

    for _, on_device in groupby(by_case(wanted), lambda libraries: libraries[0].build.device.name):
        for cases in in_parts(on_device, share):
            yield list(chain(*cases))


def measure_group(group: Sequence[Measurement], paced: bool) -> Generator[Measurement]:
    """Yields a measurement after each visit, and when it fails without one. The caller decides when it stops.

    If `paced`, a case that can afford few rounds sits some out, so that its own span the whole time too.
    """
    free = host.usable_memory()
    for each in group:
        try:
            _require(each.wanted, free)
        except Failure as failure:
            each.failure = failure
            yield each

    # Idle threads of our own BLAS would spin on the CPUs that are being measured.
    with closing(Arena()) as arena, threadpool_limits(1):
        cases = dict.fromkeys(each.wanted.case for each in group if not each.is_finished)
        arena.grow(max((case.output.nbytes for case in cases), default=0))
        prepared = {case: _prepare(case, arena) for case in cases}
        load = LoadWatch(group[0].wanted.build.device.cpus if group else ())
        while unfinished := [each for each in group if not each.is_finished]:
            due = min(each.progress + ROUND_COST_S / each.effort.budget for each in unfinished)
            for side_by_side in _lanes([each for each in unfinished if each.progress <= due or not paced]):
                with closing(Round(arena, prepared, load)) as current:
                    yield from current.run(side_by_side)


def _require(wanted: Wanted, free: float) -> None:
    case, build, _ = wanted
    if build.answer.status != "ok":
        raise Failure(build.answer.status, build.answer.reason or "")
    case.require()
    if (needed := 2 * case.nbytes) > free:  # the arena's copy and the worker's
        raise Failure("oom", f"needs {needed / 2**30:,.1f} GiB of memory; {free / 2**30:.1f} are free")


def _prepare(case: Case, arena: Arena) -> Prepared:
    rng = np.random.default_rng(int(digest(case.id), 16))
    offsets = arena.add_inputs(case, lambda inputs: case.fill(inputs, rng))
    error = case.reference(arena.operands(case, offsets).inputs, rng)
    return Prepared(offsets, lambda: error(arena.output(case)))


def _lanes(unfinished: list[Measurement]) -> list[list[Measurement]]:
    """Whose workers may live at the same time. A GPU may admit only one process, so there they take turns."""
    if unfinished[0].wanted.build.device.kind == "cpu":
        return [unfinished]
    return shuffled_by(unfinished, lambda each: each.wanted.build)
