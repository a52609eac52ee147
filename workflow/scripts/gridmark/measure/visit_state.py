"""The state of the CPUs just before and just after a visit's samples."""

from collections.abc import Sequence

import numpy as np

from gridmark.machine.state import Reading
from gridmark.machine.workers import Worker
from gridmark.measure.reference_state import State, StateWatch
from gridmark.worker.record import Visit

# A call counts as running on one CPU up to this load.
ONE_CPU = 1.2


class VisitState:
    """Without a `watch`, as for a GPU, it records nothing."""

    def __init__(self, watch: StateWatch | None, worker: Worker, cpus: Sequence[int]) -> None:
        self.watch, self.worker, self.cpus = watch, worker, list(cpus)
        self.before: Reading | None = None

    def read(self) -> list[int]:
        """The worker asks for this before it samples, and puts its busiest thread on the first of these CPUs."""
        if self.watch:
            self.worker.stop()
            self.cpus, self.before = self.watch.calmest_first(), self.watch.last
        return self.cpus

    def record(self, visit: Visit) -> None:
        if self.watch:
            is_on_one = (visit.busy_cpus or 0) <= ONE_CPU and visit.busy_threads == 1
            used = self.cpus[:1] if self.before and is_on_one else self.cpus
            after = self.watch.read(used)
            visit.state_before, visit.state_after = (list(_state_of(at, used)) for at in (self.before or after, after))


def _state_of(reading: Reading, cpus: Sequence[int]) -> State:
    """The slowest of the CPUs sets the pace of threads that wait for each other."""
    clocks, scalars, vectors = zip(*(reading.cpus[cpu] for cpu in cpus if cpu in reading.cpus), strict=True)
    transfer = reading.transfer if reading.transfer and len(cpus) > 1 else np.nan
    return State(sum(clocks) / len(clocks), max(scalars), max(vectors), transfer)
