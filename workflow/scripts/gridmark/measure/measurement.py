"""One case on one library while it is being measured, and when to stop."""

import json
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median
from typing import Any

from gridmark.errors import Failure
from gridmark.intervals import interval
from gridmark.machine.workers import tidy
from gridmark.plan import Wanted
from gridmark.study import Effort

# An interval needs the first number of rounds, however long they take. With fewer than the second it is
# too often narrow by luck to stop on. Past the third, more rounds gain too little.
FEWEST_ROUNDS, SURE_ROUNDS, MOST_ROUNDS = 3, 6, 20


@dataclass(eq=False)
class Measurement:
    wanted: Wanted
    effort: Effort
    visits: list[dict[str, Any]] = field(default_factory=list)
    failure: Failure | None = None
    stopped: str | None = None  # precision or budget
    deaths: int = 0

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
    def elapsed_s(self) -> float:
        return float(sum(visit["elapsed_s"] for visit in self.visits))

    def add(self, visit: dict[str, Any]) -> None:
        self.visits.append(visit)
        error, tolerance, rounds = visit["error"], self.wanted.case.tolerance, len(self.visits)
        if not error < float("inf"):
            self.failure = Failure("wrong", "the timed calls left NaN or infinity in the output, or never wrote it")
        elif error > tolerance:
            self.failure = Failure("wrong", f"error {error:.1e} is above the tolerance of {tolerance:.1e}")
        elif rounds >= SURE_ROUNDS and self._half_width() <= self.effort.precision:
            self.stopped = "precision"
        elif rounds >= MOST_ROUNDS or (rounds >= FEWEST_ROUNDS and self._is_spent()):
            self.stopped = "budget"

    def row(self) -> dict[str, Any]:
        case, build, key = self.wanted
        return {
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
            "provenance": json.dumps(build.provenance),
            "case_id": case.id,
            "parameters": json.dumps(case.record),
            "flops": float(case.flops),
            "status": self.failure.status if self.failure else "ok",
            "reason": tidy(self.failure.reason) if self.failure else None,
            "stopped": self.stopped,
            "precision": self.effort.precision,
            "budget_s": self.effort.budget,
            "error": max((visit["error"] for visit in reversed(self.visits)), default=None),
            "call_s": None if self.failure else self.call_s,
            "visits": self.visits,
        }

    def _half_width(self) -> float:
        middle, _, high = interval(self.round_times)
        return float(high / middle - 1)

    def _is_spent(self) -> bool:
        # By the typical visit, so that compiling in the first does not use up the budget.
        return bool(len(self.visits) * median(visit["elapsed_s"] for visit in self.visits) >= self.effort.budget)
