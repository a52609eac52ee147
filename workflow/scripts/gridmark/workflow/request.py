"""What one run hands to its jobs. It is fixed when the run starts, so editing a suite cannot disturb them."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import NamedTuple, Self

from gridmark.config.study import DeviceRequest, Study
from gridmark.plan import Plan, by_case, new_in
from gridmark.plan.devices import Device
from gridmark.plan.forecast import Forecast, in_parts
from gridmark.plan.survey import Survey, Wanted
from gridmark.prepare.forms import EXPORT
from gridmark.prepare.steps import ENVIRONMENT, Step

RUNS, STUDIES, REQUEST = Path(".snakemake/gridmark"), "studies.pickle", "request.pickle"
# A batch is one job. This is its forecast length, until there would be too many of them.
BATCH_S = 600
MOST_BATCHES = 40
# What a job asks a cluster for. A forecast can be far too low, and a case that hangs takes its whole timeout.
TIME_MARGIN, SPARE_MINUTES = 3, 10
OWN_MB, WORKER_MB, COPIES_OF_A_CASE, NODE_SHARE = 1000, 500, 8, 0.85


class Needs(NamedTuple):
    device: DeviceRequest
    runtime: int = SPARE_MINUTES
    mem_mb: int = 2 * OWN_MB


class Batch(NamedTuple):
    """Names, not keys: the machine that runs the job identifies its own hardware and builds."""

    suite: str
    members: frozenset[tuple[str, str, str]]
    steps: tuple[Step, ...]  # that must end before it starts
    needs: Needs

    def select(self, plan: Plan) -> list[Wanted]:
        return [each for each in plan.wanted if _names(each) in self.members]


@dataclass(frozen=True)
class Request:
    studies: dict[str, Study]
    batches: list[Batch] = field(default_factory=list)
    surveys: dict[str, Survey] = field(default_factory=dict)  # if they were made on other machines

    @classmethod
    def of(cls, plans: Sequence[Plan], surveys: dict[str, Survey]) -> Self:
        batches = []
        for plan, new in zip(plans, new_in(plans), strict=True):
            forecast = Forecast(plan.store, plan.study.effort)
            for device in plan.devices:
                for part in _divided([each for each in new if each.build.device.name == device.name], forecast):
                    steps, needs = tuple(plan.pending_steps(part)), _needs(part, device, forecast)
                    batches.append(Batch(plan.study.suite, frozenset(map(_names, part)), steps, needs))
        return cls({plan.study.suite: plan.study for plan in plans}, batches, surveys)

    @cached_property
    def steps(self) -> dict[str, Step]:
        return {step.folder.name: step for batch in self.batches for step in batch.steps}

    @property
    def devices(self) -> tuple[DeviceRequest, ...]:
        return next(iter(self.studies.values())).devices

    def study_on(self, suite: str, device: DeviceRequest) -> Study:
        """For a node, which has only one of the run's devices."""
        return replace(self.studies[suite], devices=(device,))

    def batch_marker(self, path: Path, number: int) -> Path:
        """The file that tells Snakemake that a batch is done."""
        return on_partition(path, self.batches[number].needs.device) / f"batch-{number}.done"

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(*pickle.loads(path.read_bytes()))

    def write(self, path: Path) -> None:
        path.write_bytes(pickle.dumps((self.studies, self.batches, self.surveys)))


def on_partition(request: Path, device: DeviceRequest) -> Path:
    """A profile can read a job's wildcards, but not its other resources; so the partition is in its path."""
    return request.with_name(f"on-{device.partition or ''}")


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


def _needs(part: list[Wanted], device: Device, forecast: Forecast) -> Needs:
    """A model's memory is not known before it has run, so it gets the node's."""
    assert device.request
    node_mb = NODE_SHARE * 1024 * device.hardware["memory_gib"]
    case_mb = max(node_mb if each.case.is_heavy else COPIES_OF_A_CASE * each.case.nbytes / 1e6 for each in part)
    mem_mb = min(node_mb, OWN_MB + WORKER_MB * len({each.build for each in part}) + case_mb)
    return Needs(device.request, SPARE_MINUTES + ceil(TIME_MARGIN * forecast.with_starting(part) / 60), ceil(mem_mb))
