"""One case on one library while it is being measured, and when to stop."""

import json
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median, median_low
from typing import Any

from gridmark.base.errors import Failure, Unsupported
from gridmark.base.intervals import time_interval
from gridmark.base.privacy import shareable
from gridmark.base.units import SECONDS, SELF_REPORTED, cost_of
from gridmark.config.study import FEWEST_ROUNDS, ROUND_COST_S, Effort
from gridmark.machine.workers import tidy
from gridmark.plan.survey import Wanted
from gridmark.worker.timing import SAMPLING_S
from gridmark.worker.visit import Experience

# With fewer rounds than this, an interval is too often narrow by luck to stop on.
SURE_ROUNDS = 12
# A model is sampled for this share of its budget in each visit, since loading it has cost as much.
HEAVY_VISITS = 10


@dataclass(eq=False)
class Measurement:
    wanted: Wanted
    effort: Effort
    visits: list[dict[str, Any]] = field(default_factory=list)
    failure: Failure | None = None
    stopped: str | None = None  # precision, budget or verdict
    deaths: int = 0

    def __post_init__(self) -> None:
        self.effort = self.effort.of(self.wanted.case)

    @property
    def sampling_s(self) -> float:
        return max(SAMPLING_S, self.effort.budget / HEAVY_VISITS * self.wanted.case.is_heavy)

    @property
    def is_finished(self) -> bool:
        return bool(self.failure or self.stopped)

    @property
    def round_times(self) -> list[float]:
        return [median(visit["samples_s"]) for visit in self.visits]

    @property
    def call_s(self) -> float | None:
        return median(self.round_times) if self.visits else None

    @property
    def experience(self) -> Experience | None:
        if not self.call_s:
            return None
        # A drift of the library's own comes back in every process. One that noise has feigned soon lapses.
        settled_s = median_low(visit["settled_s"] for visit in self.visits)
        return Experience(self.call_s, min(visit["first_call_s"] for visit in self.visits), settled_s)

    @property
    def spent_s(self) -> float:
        """By the quickest visit, so that compiling in the first does not use up the budget."""
        visit_s: float = min((visit["elapsed_s"] for visit in self.visits), default=0)
        return len(self.visits) * max(ROUND_COST_S, visit_s)

    @property
    def progress(self) -> float:
        """The share that it has had of the rounds that its budget allows."""
        return min(self.spent_s / self.effort.budget, len(self.visits) / FEWEST_ROUNDS)

    def add(self, visit: dict[str, Any]) -> None:
        self.visits.append(visit)
        error, tolerance = visit["error"], self.wanted.case.tolerance
        if not error < float("inf"):
            self.failure = Failure("wrong", "the timed calls left NaN or infinity in the output, or never wrote it")
        elif error > tolerance:
            self.failure = Failure("wrong", f"error {error:.1e} is above the tolerance of {tolerance:.1e}")
        elif error < self.wanted.case.least_error:
            self.failure = Unsupported(f"computes in float32 instead: its error is only {error:.0e}")

    def stop_if_settled(self) -> None:
        if self.failure or len(self.visits) < FEWEST_ROUNDS:
            return
        middle, _, high = time_interval(self.round_times)
        is_precise, is_spent = high / middle - 1 <= self.effort.precision, self.spent_s >= self.effort.budget
        if is_spent or (is_precise and len(self.visits) >= SURE_ROUNDS):
            self.stopped = "precision" if is_precise else "budget"

    def row(self) -> dict[str, Any]:
        case, build, key = self.wanted
        measured = {
            "id": uuid.uuid4().hex,
            "key": key,
            "measured_at": datetime.now(UTC),
            "system": build.device.system,
            "device": build.device.name,
            "hardware": build.device.product,
            "threads": build.device.threads,
            "library": build.library.name,
            "version": build.version,
            "build": build.id,
            "kernel": build.description.kernel,
            "driver": build.description.driver,
            "provenance": json.dumps(shareable(build.provenance | case.provenance)),
            "case_id": case.id,
            "parameters": json.dumps(case.record),
            "flops": float(case.flops),
            "status": self.failure.status if self.failure else "ok",
            "reason": tidy(self.failure.reason) if self.failure else None,
            "stopped": None if self.failure else self.stopped,
            "disturbed": 2 * sum(visit["disturbed"] for visit in self.visits) > len(self.visits),
            "precision": self.effort.precision,
            "budget_s": self.effort.budget,
            "error": max((visit["error"] for visit in reversed(self.visits)), default=None),
            "call_s": None if self.failure else self.call_s,
            "visits": self.visits,
        }
        return measured | (self._reported() if build.library.facts.is_program else {})

    def _reported(self) -> dict[str, Any]:
        """A program's samples are in its own unit, or their inverses where higher is better."""
        unit, better = (self.wanted.build.library.options[each] for each in ["unit", "better"])
        value = cost_of(self.call_s, better) if self.call_s and not self.failure else None
        seconds = SECONDS.get(unit.casefold()) if better == "lower" else None
        facts = {"source": SELF_REPORTED, "value": value, "unit": unit, "better": better, "error": None}
        runs = [cost_of(each, better) for each in self.round_times]
        return facts | {"runs": runs, "call_s": value and seconds and value * seconds}
