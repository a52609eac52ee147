"""What one run hands to its jobs. It is fixed when the run starts, so editing a suite cannot disturb them."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from gridmark.forecast import Forecast, in_parts
from gridmark.models import EXPORT
from gridmark.plan import Plan, Wanted, by_case, new_in
from gridmark.preparation import ENVIRONMENT, Step
from gridmark.study import Study

# A batch is one job. This is its forecast length, until there would be too many of them.
BATCH_S = 600
MOST_BATCHES = 40


class Batch(NamedTuple):
    """Names, not keys: the machine that runs the job identifies its own hardware and builds."""

    suite: str
    members: frozenset[tuple[str, str, str]]
    steps: tuple[Step, ...] = ()  # that must end before it starts

    def select(self, plan: Plan) -> list[Wanted]:
        return [each for each in plan.wanted if _names(each) in self.members]


@dataclass(frozen=True)
class Request:
    studies: dict[str, Study]
    batches: list[Batch]

    @classmethod
    def of(cls, plans: Sequence[Plan]) -> Self:
        batches = []
        for plan, new in zip(plans, new_in(plans), strict=True):
            forecast = Forecast(plan.store, plan.study.effort)
            for device in plan.devices:
                parts = _divided([each for each in new if each.build.device is device], forecast)
                batches += [
                    Batch(plan.study.suite, frozenset(map(_names, part)), tuple(plan.pending_steps(part)))
                    for part in parts
                ]
        return cls({plan.study.suite: plan.study for plan in plans}, batches)

    @cached_property
    def steps(self) -> dict[str, Step]:
        return {step.folder.name: step for batch in self.batches for step in batch.steps}

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(*pickle.loads(path.read_bytes()))

    def write(self, path: Path) -> None:
        path.write_bytes(pickle.dumps((self.studies, self.batches)))


def marker(request: Path, batch: int | str) -> Path:
    """The file that tells Snakemake that a batch is done."""
    return request.with_name(f"batch-{batch}.done")


def step_marker(request: Path, step: Step) -> Path:
    """Its beginning decides which rule makes it."""
    kind = {EXPORT: "export", ENVIRONMENT: "environment"}.get(step.form, "convert")
    return request.with_name(f"{kind}-{step.folder.name}.done")


def _names(wanted: Wanted) -> tuple[str, str, str]:
    return wanted.build.device.name, wanted.build.library.name, wanted.case.id


def _divided(new: list[Wanted], forecast: Forecast) -> list[list[Wanted]]:
    length = max(BATCH_S, forecast.total(new) / MOST_BATCHES)
    parts = in_parts(by_case(new), lambda libraries: forecast.total(libraries) / length)
    return [[each for libraries in part for each in libraries] for part in parts]
