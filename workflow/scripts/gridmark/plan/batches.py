"""Dividing the new cases into batches, each of which is one job, and what such a job asks a cluster for."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from math import ceil

from gridmark.plan.cases import PlannedCase, by_case
from gridmark.plan.forecast import Forecast, in_parts

# A batch's forecast length. It grows where a device would otherwise get more batches than the second figure.
BATCH_S, MOST_BATCHES = 600, 40
# A job asks for this many times its forecast, plus some minutes: a case that hangs takes its whole timeout.
TIME_MARGIN, SPARE_MINUTES = 3, 10
PARENT_MB, WORKER_MB, COPIES_OF_A_CASE = 1000, 500, 8
# The most of a node's memory that a job asks for.
NODE_SHARE = 0.85


def batches_of(cases: Sequence[PlannedCase], forecast: Forecast) -> Iterator[list[list[PlannedCase]]]:
    """The batches of each device in turn."""
    for _, on_device in groupby(cases, lambda planned: planned.build.device.name):
        yield _divided(list(on_device), forecast)


def minutes_for(batch: Sequence[PlannedCase], forecast: Forecast) -> int:
    return SPARE_MINUTES + ceil(TIME_MARGIN * forecast.with_start_up(batch) / 60)


def megabytes_for(batch: Sequence[PlannedCase]) -> int:
    """A heavy case's memory is not known before it has run, so its job asks for the node's."""
    node_mb: float = NODE_SHARE * 1024 * batch[0].build.device.hardware["memory_gib"]
    case_mb = max(node_mb if case.is_heavy else COPIES_OF_A_CASE * case.nbytes / 1e6 for case, *_ in batch)
    return ceil(min(node_mb, PARENT_MB + WORKER_MB * len({planned.build for planned in batch}) + case_mb))


def _divided(cases: list[PlannedCase], forecast: Forecast) -> list[list[PlannedCase]]:
    length_s = max(BATCH_S, forecast.total(cases) / MOST_BATCHES)
    parts = in_parts(by_case(cases), lambda libraries: forecast.total(libraries) / length_s)
    return [list(chain(*part)) for part in parts]
