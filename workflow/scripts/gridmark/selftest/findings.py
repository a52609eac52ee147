"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal

from gridmark.base.errors import NOT_RUN
from gridmark.store.schema import Row

Part = Literal["workloads", "ceilings", "false kernels", "honest kernels", "clocks"]
Outcome = Literal["passed", "failed", "not run"]


@dataclass(frozen=True)
class Finding:
    part: Part
    library: str
    case: str
    outcome: Outcome
    status: str
    reason: str | None
    call_s: float | None = None
    device_s: float | None = None
    error: float | None = None
    elapsed_s: float = 0  # of its visits, compiling included
    speed: float | None = None  # of a ceiling, in `unit`
    unit: str | None = None


def finding_of(part: Part, row: Row, expected: str = "ok") -> Finding:
    outcome: Outcome = "passed" if row.status == expected else "not run" if row.status in NOT_RUN else "failed"
    reason = "it was accepted" if outcome == "failed" and row.status == "ok" else row.reason
    device_s = min((visit.device_s for visit in row.visits if visit.device_s), default=None)
    error = row.error if row.status == "ok" else None
    numbers = row.call_s, device_s, error, sum(visit.elapsed_s for visit in row.visits)
    return Finding(part, row.library, row.case_id, outcome, row.status, reason, *numbers)
