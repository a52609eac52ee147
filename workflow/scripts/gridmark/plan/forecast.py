"""How long measuring will take, and dividing the work by it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil

from gridmark.base.numbers import duration
from gridmark.config.study import FEWEST_ROUNDS, Effort
from gridmark.plan import Plan
from gridmark.plan.builds import Build
from gridmark.plan.cases import PlannedCase
from gridmark.prepare import environments
from gridmark.store import Store

# Rough figures of a small server. They only steer the forecast, which stored results correct.
UNKNOWN_FLOPS_PER_THREAD = 25e9
BYTES_MOVED_PER_S = 1.5e9
SHORT_VISIT_S = 0.02
LOADING_S = 1  # of a heavy case
CALLS_IN_A_LONG_VISIT = 2
USUAL_ROUNDS = 15
START_UP_S = 1  # of one library's workers, over all the rounds of a group
# On a GPU each library has its rounds to itself, so in every round its worker loads it and opens the card alone.
GPU_ROUND_START_S = 4
# A case's first visit on a GPU keeps calling for this long, to read the card's energy counter.
GPU_ENERGY_READING_S = 1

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
        if not planned.build.may_run:
            return 0
        energy_s = GPU_ENERGY_READING_S if planned.build.device.kind == "gpu" else 0
        return self._visit_s(planned) * self._rounds(planned) + energy_s

    def total(self, cases: Iterable[PlannedCase]) -> float:
        return sum(map(self.seconds, cases))

    def with_start_up(self, cases: Sequence[PlannedCase]) -> float:
        """The total, plus the time to start the workers."""
        measuring_s = self.total(cases)
        start_up_s: dict[Build, float] = {}
        for planned in cases:
            if (build := planned.build).may_run:
                own_s = GPU_ROUND_START_S * self._rounds(planned) if build.device.kind == "gpu" else START_UP_S
                start_up_s[build] = max(own_s, start_up_s.get(build, 0))
        return measuring_s + ceil(measuring_s / GROUP_S) * sum(start_up_s.values())

    def _visit_s(self, planned: PlannedCase) -> float:
        case, threads = planned.case, planned.build.device.threads
        flops, seconds = self._largest_call.get(_kind(planned), (UNKNOWN_FLOPS_PER_THREAD * threads, 1))
        calls_s = CALLS_IN_A_LONG_VISIT * case.flops * seconds / flops
        return SHORT_VISIT_S + calls_s + case.nbytes / BYTES_MOVED_PER_S + LOADING_S * case.is_heavy

    def _rounds(self, planned: PlannedCase) -> float:
        effort = self.effort.of(planned.case)
        affordable = effort.budget / max(effort.round_cost_s, self._visit_s(planned))
        return max(FEWEST_ROUNDS, min(USUAL_ROUNDS, affordable))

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
    seconds = Forecast(plan.store, plan.study.effort).with_start_up(new)
    steps = dict.fromkeys(planned.build.pending_environment for planned in new)
    recipes = " and ".join(environments.with_size(step.recipe) for step in steps if step and step.recipe)
    return f"{counts}; about {duration(seconds)} to measure" + (f", after installing {recipes}" if recipes else "")
