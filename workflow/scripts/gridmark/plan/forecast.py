"""How long measuring will take, and dividing the work by it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil

from gridmark.base.numbers import duration
from gridmark.config.study import FEWEST_ROUNDS, ROUND_COST_S, Effort
from gridmark.plan import Plan
from gridmark.plan.cases import PlannedCase
from gridmark.store import Store

# Rough figures of a small server. They only steer the forecast, which stored results correct.
UNKNOWN_FLOPS_PER_THREAD = 25e9
BYTES_MOVED_PER_S = 1.5e9
SHORT_VISIT_S = 0.02
LOADING_S = 1  # of a heavy case
CALLS_IN_A_LONG_VISIT = 2
USUAL_ROUNDS = 15
START_UP_S = 2.5  # of one library's workers, over all the rounds of a group

# A group's forecast length. A longer one lets each interval take in more of the machine's drift, but another
# run waits this long for its turn.
GROUP_S = 120

# System, thread count, library and workload: cases that agree in these are taken to run at the same FLOP/s.
type Kind = tuple[str, int, str, str]


class Forecast:
    def __init__(self, store: Store, effort: Effort) -> None:
        self.effort = effort
        self._largest_call: dict[Kind, tuple[float, float]] = {}  # its FLOPs and seconds
        for entry in store.newest.values():
            if entry.call_s:
                workload = entry.case_id.partition(" ")[0]
                self._note((entry.system, entry.threads, entry.library, workload), entry.flops, entry.call_s)

    def learn(self, planned: PlannedCase, call_s: float) -> None:
        self._note(_kind(planned), planned.case.flops, call_s)

    def seconds(self, planned: PlannedCase) -> float:
        case, build = planned.case, planned.build
        if not build.may_run:
            return 0
        flops, seconds = self._largest_call.get(_kind(planned), (UNKNOWN_FLOPS_PER_THREAD * build.device.threads, 1))
        calls_s = CALLS_IN_A_LONG_VISIT * case.flops * seconds / flops
        visit_s = SHORT_VISIT_S + calls_s + case.nbytes / BYTES_MOVED_PER_S + LOADING_S * case.is_heavy
        affordable_rounds = self.effort.of(case).budget / max(ROUND_COST_S, visit_s)
        return visit_s * max(FEWEST_ROUNDS, min(USUAL_ROUNDS, affordable_rounds))

    def total(self, cases: Iterable[PlannedCase]) -> float:
        return sum(map(self.seconds, cases))

    def with_start_up(self, cases: Sequence[PlannedCase]) -> float:
        """The total, plus the time to start the workers."""
        measuring_s = self.total(cases)
        libraries = len({planned.build for planned in cases if planned.build.may_run})
        return measuring_s + ceil(measuring_s / GROUP_S) * libraries * START_UP_S * min(1, self.effort.budget)

    def _note(self, kind: Kind, flops: float, call_s: float) -> None:
        if flops:
            self._largest_call[kind] = max((flops, call_s), self._largest_call.get(kind, (0, 0)))


def _kind(planned: PlannedCase) -> Kind:
    device = planned.build.device
    return device.system, device.threads, planned.build.library.name, planned.case.workload


def in_parts[T](items: Iterable[T], share: Callable[[T], float]) -> Iterator[list[T]]:
    """Cut items into consecutive parts whose shares add up to at most 1. A larger item is a part by itself."""
    part: list[T] = []
    filled = 0.0
    for item in items:
        size = share(item)
        if part and filled + size > 1:
            yield part
            part, filled = [], 0
        part.append(item)
        filled += size
    if part:
        yield part


def outlook(plan: Plan, new: Sequence[PlannedCase]) -> str:
    """One line on how many cases are new, and how long they will take."""
    counts = f"suite {plan.study.suite}: {len(new):,} cases new, {len(plan.cases) - len(new):,} stored"
    if not new:
        return f"{counts}; nothing to measure"
    return f"{counts}; about {duration(Forecast(plan.store, plan.study.effort).with_start_up(new))} to measure"
