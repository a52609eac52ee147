"""One case on one library while it is being measured, and when to stop."""

from collections.abc import Sequence
from statistics import median, median_low

from gridmark.base.errors import Failure, Unsupported
from gridmark.base.intervals import FEWEST_PAIRS, Interval, Rounds, adjusted_interval, repeatable_ratio, weighted_median
from gridmark.config.study import FEWEST_ROUNDS, Effort
from gridmark.measure.adjustment import adjusted, lost_shares
from gridmark.measure.ceiling import why_impossible
from gridmark.measure.reference_state import Reference
from gridmark.plan.cases import PlannedCase
from gridmark.worker.record import Visit, rounds_of
from gridmark.worker.timing import SAMPLING_S
from gridmark.worker.visit import EarlierRounds

# With fewer rounds than this, an interval is too often narrow by luck to stop on.
SURE_ROUNDS = 8
# The share of the sampling time that threads may spend waiting for a CPU.
TOLERATED_WAITING = 0.1
# Threads that keep this close to one CPU busy are taking turns on it.
ONE_CPU_WITHIN = 0.07
# A visit is charged as at most this many times the case's shortest, so that one mishap cannot end its measurement.
LONGEST_VISIT = 5
# A baseline may take this many times its budget, to keep up with its rivals.
BASELINE_BUDGETS = 1.3
# A case that is slow to prepare is sampled for this share of each visit, up to this share of its budget.
SAMPLING_SHARE, LONGEST_SAMPLING = 0.25, 0.1


class Measurement:
    def __init__(self, planned: PlannedCase, effort: Effort) -> None:
        self.planned, self.case, self.build = planned, planned.case, planned.build
        self.effort = effort.of(self.case)
        self.visits: list[Visit] = []
        self.failure: Failure | None = None
        self.stopped: str | None = None  # precision, budget or verdict
        self.deaths = 0  # of a worker during its visits
        self.rehearsal: Sequence[float] | None = None  # the times of its preparation and first call
        self.attempts: list[Visit] = []  # those that were repeated, too
        self.reference: Reference | None = None  # to which its visits are adjusted
        self.baseline: Measurement | None = None
        self.rivals: list[Measurement] = []  # whose baseline it is

    def pair_with(self, baseline: "Measurement") -> None:
        self.baseline = baseline
        if baseline is not self:
            baseline.rivals.append(self)

    @property
    def sampling_s(self) -> float:
        share_s = SAMPLING_SHARE * self.visit_s if len(self.visits) > 1 else 0
        return max(SAMPLING_S, min(share_s, LONGEST_SAMPLING * self.effort.budget))

    @property
    def visit_s(self) -> float:
        """What a visit costs: the shortest so far, since the first includes compiling."""
        return min((visit.elapsed_s for visit in self.visits), default=0)

    @property
    def is_finished(self) -> bool:
        return bool(self.failure or self.stopped)

    @property
    def round_id(self) -> int | None:
        """Of its last visit."""
        return self.visits[-1].round_id if self.visits else None

    @property
    def round_times(self) -> list[float]:
        return [median(visit.samples_s) for visit in self.visits]

    @property
    def call_s(self) -> float | None:
        return float(weighted_median(rounds_of(self.visits))) if self.visits else None

    @property
    def earlier_rounds(self) -> EarlierRounds | None:
        if not self.call_s:
            return None
        # A library's real warm-up comes back in every process, and noise that looks like one does not.
        firsts = [visit for visit in self.attempts or self.visits if visit.first_call_s] or self.visits
        settled_s = median_low([visit.settled_s for visit in firsts if not visit.disturbed] or [firsts[0].settled_s])
        first_call_s = median_low(visit.first_call_s or 0 for visit in firsts)
        return EarlierRounds(self.call_s, first_call_s, settled_s, len(self.visits))

    @property
    def round_budgets(self) -> float:
        """The share of its budget that a round takes."""
        return max(self.effort.round_cost_s, self.visit_s) / self.effort.budget

    @property
    def budgets_spent(self) -> float:
        """Its first visit and disturbed ones are charged as the shortest, so that neither uses up the budget."""
        longest_s = LONGEST_VISIT * self.visit_s
        usual = [min(visit.elapsed_s, longest_s) for visit in self.visits[1:] if not visit.disturbed]
        others = sum(1 + visit.repeats for visit in self.visits) - len(usual)
        return others * self.round_budgets + sum(max(self.effort.round_cost_s, s) for s in usual) / self.effort.budget

    @property
    def progress(self) -> float:
        """How much of the measurement is done, where 1 is its own budget and the fewest rounds."""
        return min(self.budgets_spent, len(self.visits) / FEWEST_ROUNDS)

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

    def lost_shares(self, visits: Sequence[Visit]) -> list[float]:
        return lost_shares(visits, self.attempts or visits, self.build.device.threads)

    def was_stacked(self, visit: Visit) -> bool:
        """Whether its threads took turns on one CPU while another was idle, although they need not."""
        cpus = self.build.device.threads
        if cpus == 1 or (visit.busy_threads or 0) > cpus or abs((visit.busy_cpus or 0) - 1) > ONE_CPU_WITHIN:
            return False
        return self.lost_shares([visit])[0] > TOLERATED_WAITING

    def adjust(self, reference: Reference | None) -> None:
        """Work out its visits' times in this state. Without one, as on a GPU, they are the times as measured."""
        if self.case.is_self_reported or self.failure:
            return
        self.reference = reference
        rounds = (
            adjusted(self.case, self.visits, self.lost_shares(self.visits), reference.state)
            if reference
            else Rounds.undisturbed(self.round_times)
        )
        for visit, time, doubt in zip(self.visits, *(values.tolist() for values in rounds), strict=True):
            visit.adjusted_s, visit.doubt = time, doubt

    def stop_if_settled(self, budgets: float = 1) -> None:
        """A baseline goes on while its rivals need it, even a little past its budget."""
        is_needed = not all(rival.is_finished for rival in self.rivals)
        is_spent = self.budgets_spent >= budgets * (BASELINE_BUDGETS if is_needed else 1)
        may_be_precise = len(self.visits) >= SURE_ROUNDS and not is_needed
        if self.is_finished or len(self.visits) < FEWEST_ROUNDS or not (is_spent or may_be_precise):
            return
        intervals = [adjusted_interval(rounds_of(self.visits, adjusted=True)), self.relative()]
        lacks_pairs = self.baseline and not self.baseline.is_finished and not intervals[1]
        if not lacks_pairs and all(
            high / middle - 1 <= self.effort.precision for middle, _, high in filter(None, intervals)
        ):
            self.stopped = "precision"
        elif is_spent:
            self.stopped = "budget"

    def pairs(self) -> list[tuple[Visit, Visit]]:
        """Its visits, each with the baseline's of the same round."""
        if not self.baseline or self.baseline.failure or self.failure:
            return []
        baselines = {visit.round_id: visit for visit in self.baseline.visits}
        return [(visit, baselines[visit.round_id]) for visit in self.visits if visit.round_id in baselines]

    def relative(self) -> Interval | None:
        """Its time over the baseline's."""
        if len(pairs := self.pairs()) < FEWEST_PAIRS:
            return None
        if self.baseline is self:
            return Interval(1, 1, 1)
        return repeatable_ratio(*(rounds_of(visits, adjusted=True) for visits in zip(*pairs, strict=True)))
