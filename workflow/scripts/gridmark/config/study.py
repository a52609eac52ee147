"""What a run asks for, once its configuration and suite have been read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import PlainSerializer, PlainValidator

from gridmark.base.folders import RESULTS
from gridmark.config.display import Display
from gridmark.config.figure_kinds import DeclaredTable, Figure
from gridmark.libraries import USER_ADAPTER, Facts, adapter_facts
from gridmark.workloads import Case, case_from

# An interval needs this many rounds, however long they take.
FEWEST_ROUNDS = 3
# A round counts as at least this much of a case's budget, for its share in starting the workers.
ROUND_COST_S = 0.02
# A heavy case, such as a model, is loaded and perhaps compiled in each round. It gets this many budgets and timeouts.
HEAVY = 4
# And its rounds count as at least this much, so that a small one does not take the time meant for a large one.
HEAVY_ROUND_COST_S = 0.16

# How pydantic writes cases into a job's manifest, and reads them back.
JsonCase = Annotated[Case, PlainSerializer(lambda case: case.message), PlainValidator(case_from)]
type ByCase[T] = Annotated[
    Mapping[Case, T],
    PlainSerializer(lambda mapping: [(case.message, value) for case, value in mapping.items()]),
    PlainValidator(lambda pairs: {case_from(message): value for message, value in pairs}),
]


@dataclass(frozen=True)
class Library:
    name: str
    adapter: str  # a built-in adapter's name, or the absolute path of a Python file
    options: dict[str, Any]
    # Its environment, if it has one of its own: an interpreter, or the recipe to build it from.
    python: str | None = None
    recipe: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)  # of the environment, set in its definition
    # As the user would write it, with paths relative to the working folder. Empty for a built-in library.
    definition: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def is_built_in(self) -> bool:
        """Whether its adapter is one of gridmark's."""
        return not self.adapter.endswith(".py")

    @property
    def facts(self) -> Facts:
        return adapter_facts().get(self.adapter, USER_ADAPTER)


@dataclass(frozen=True)
class DeviceRequest:
    name: str
    hardware: str  # cpu, gpu0, gpu1, ... or all
    threads: int | None
    place: str  # where it was asked for, to begin an error message
    # What to ask a cluster for.
    partition: str | None = None
    gpu: int | None = None
    gpu_model: str | None = None
    constraint: str | None = None

    @property
    def is_on_cluster(self) -> bool:
        return bool(self.partition or self.gpu_model or self.constraint)


@dataclass(frozen=True)
class Effort:
    """How long to measure a case."""

    precision: float  # the half-width of the interval, relative to the time, at which to stop
    budget: float  # seconds
    timeout: float  # seconds without progress
    round_cost_s: float = ROUND_COST_S

    def of(self, case: Case) -> Self:
        if not case.is_heavy:
            return self
        return replace(self, budget=HEAVY * self.budget, timeout=HEAVY * self.timeout, round_cost_s=HEAVY_ROUND_COST_S)


@dataclass(frozen=True)
class Study:
    """A suite, expanded into cases, with the devices, libraries and effort of this run."""

    suite: str
    baseline: str | None
    cases: ByCase[Sequence[str]]  # every case of the suite, with the libraries that this run measures it on
    only_on: ByCase[str]  # the cases that are for one kind of device
    peak_cases: frozenset[JsonCase]  # of the suite `peak`, whose results are the ceilings of every other
    libraries: dict[str, Library]
    devices: tuple[DeviceRequest, ...]
    effort: Effort
    remeasure: Literal["failed", "all"] | None
    figures: tuple[Figure, ...] = ()
    tables: tuple[DeclaredTable, ...] = ()
    display: Display = field(default_factory=Display)
    whole_store: bool = False  # whether its summary has every stored case besides its own

    @property
    def folder(self) -> Path:
        return RESULTS / self.suite

    def libraries_for(self, case: Case, device_kind: str) -> Sequence[str]:
        return self.cases[case] if self.only_on.get(case, device_kind) == device_kind else ()
