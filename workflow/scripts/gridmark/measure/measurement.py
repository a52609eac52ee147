"""One case on one library while it is being measured, and when to stop."""

import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import median, median_low

from gridmark.base.errors import Failure, Unsupported
from gridmark.base.intervals import time_interval
from gridmark.base.units import SECONDS, SELF_REPORTED, cost_of
from gridmark.config.study import FEWEST_ROUNDS, ROUND_COST_S, Effort
from gridmark.machine.workers import tidy
from gridmark.measure.ceiling import why_impossible
from gridmark.plan.cases import PlannedCase
from gridmark.store.schema import Row
from gridmark.worker.record import Visit
from gridmark.worker.timing import SAMPLING_S
from gridmark.worker.visit import EarlierRounds
from gridmark.workloads import Case

# With fewer rounds than this, an interval is too often narrow by luck to stop on.
SURE_ROUNDS = 12
# A heavy case is sampled for this share of its budget in each visit, since loading it has cost as much.
HEAVY_SAMPLING = 0.1


class Measurement:
    def __init__(self, planned: PlannedCase, effort: Effort) -> None:
        self.planned, self.case, self.build = planned, planned.case, planned.build
        self.effort = effort.of(self.case)
        self.visits: list[Visit] = []
        self.failure: Failure | None = None
        self.stopped: str | None = None  # precision, budget or verdict
        self.deaths = 0  # of a worker during its visits

    @property
    def sampling_s(self) -> float:
        return max(SAMPLING_S, HEAVY_SAMPLING * self.effort.budget) if self.case.is_heavy else SAMPLING_S

    @property
    def is_finished(self) -> bool:
        return bool(self.failure or self.stopped)

    @property
    def round_times(self) -> list[float]:
        return [median(visit.samples_s) for visit in self.visits]

    @property
    def call_s(self) -> float | None:
        return median(self.round_times) if self.visits else None

    @property
    def earlier_rounds(self) -> EarlierRounds | None:
        if not self.call_s:
            return None
        # A library's real warm-up comes back in every process, and noise that looks like one does not.
        settled_s = median_low(visit.settled_s for visit in self.visits)
        return EarlierRounds(self.call_s, min(visit.first_call_s or 0 for visit in self.visits), settled_s)

    @property
    def spent_s(self) -> float:
        """Budget used so far: rounds × the shortest visit. The first includes compiling, so a sum overcharges."""
        return len(self.visits) * max(ROUND_COST_S, min((visit.elapsed_s for visit in self.visits), default=0))

    @property
    def progress(self) -> float:
        """How much of the measurement is done, from 0 to about 1, if it goes on until its budget is spent."""
        return min(self.spent_s / self.effort.budget, len(self.visits) / FEWEST_ROUNDS)

    def add(self, visit: Visit) -> None:
        self.visits.append(visit)
        error, tolerance = visit.error, self.case.tolerance
        if not error < float("inf"):
            seen = "a timed call left NaN or infinity in the output, or never wrote it"
            self.failure = Failure("wrong", f"{seen}; write every element before the call returns")
        elif error > tolerance:
            seen = f"error {error:.1e} is above the tolerance of {tolerance:.1e}"
            self.failure = Failure("wrong", f"{seen}; check the precision and the edges, and cache nothing")
        elif error < self.case.least_error:
            self.failure = Unsupported(f"computes in float32 instead: its error is only {error:.0e}")
        elif reason := why_impossible(self.case, self.build.device, median(visit.samples_s)):
            self.failure = Failure("wrong", reason)

    def stop_if_settled(self) -> None:
        if self.failure or len(self.visits) < FEWEST_ROUNDS:
            return
        middle, _, high = time_interval(self.round_times)
        is_precise, is_spent = high / middle - 1 <= self.effort.precision, self.spent_s >= self.effort.budget
        if is_spent or (is_precise and len(self.visits) >= SURE_ROUNDS):
            self.stopped = "precision" if is_precise else "budget"

    def row(self) -> Row:
        case, build = self.case, self.build
        row = Row(
            id=uuid.uuid4().hex,
            key=self.planned.key,
            measured_at=datetime.now(UTC),
            system=build.device.system,
            device=build.device.name,
            hardware=build.device.product,
            threads=build.device.threads,
            library=build.library.name,
            version=build.version,
            build=build.id,
            kernel=build.description.kernel,
            driver=build.description.driver,
            provenance=json.dumps(build.provenance | case.provenance | _source_of(case)),
            case_id=case.id,
            parameters=json.dumps(case.record),
            flops=float(case.flops),
            status=self.failure.status if self.failure else "ok",
            reason=tidy(self.failure.reason) if self.failure else None,
            stopped=None if self.failure else self.stopped,
            disturbed=2 * sum(visit.disturbed for visit in self.visits) > len(self.visits),
            precision=self.effort.precision,
            budget_s=self.effort.budget,
            timeout_s=self.effort.timeout,
            reads=build.reader.save(),
            # A NaN can only be the last visit's, and `max` keeps one only if it comes first.
            error=max((visit.error for visit in reversed(self.visits)), default=None),
            call_s=None if self.failure else self.call_s,
            visits=self.visits,
        )
        return self._as_self_reported(row) if build.library.facts.is_program else row

    def _as_self_reported(self, row: Row) -> Row:
        """A program's samples are values in its own unit, or their inverses where higher is better."""
        unit, better = self.build.library.options["unit"], self.build.library.options["better"]
        value = cost_of(row.call_s, better) if row.call_s else None
        seconds = SECONDS.get(unit.casefold()) if better == "lower" else None
        return replace(
            row,
            source=SELF_REPORTED,
            value=value,
            unit=unit,
            better=better,
            runs=[cost_of(cost, better) for cost in self.round_times],
            error=None,
            call_s=value * seconds if value and seconds else None,
        )


def _source_of(case: Case) -> dict[str, str]:
    """Where a user's workload or model file lies in the working folder. Of a file elsewhere, only its name."""
    if not (source := getattr(case, "source", None)):
        return {}
    path, here = Path(source), Path.cwd()
    return {"source": str(path.relative_to(here)) if path.is_relative_to(here) else path.name}
