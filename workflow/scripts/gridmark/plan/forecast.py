"""How long measuring will take, and dividing the work by it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil
from typing import TypeVar

from gridmark.base.numbers import duration
from gridmark.config.study import FEWEST_ROUNDS, ROUND_COST_S, Effort, Study
from gridmark.plan import Plan, make_plan, new_in
from gridmark.plan import cluster_nodes as nodes
from gridmark.plan.survey import Wanted
from gridmark.store import Store

T = TypeVar("T")
Runner = tuple[str, int, str, str]

# Rough figures of a small server. They only steer the forecast, which the store corrects.
UNKNOWN_FLOPS_PER_THREAD = 25e9
BYTES_MOVED_PER_S = 1.5e9
SHORT_VISIT_S = 0.02
LOADING_S = 1  # a model
CALLS_IN_A_LONG_VISIT = 2
USUAL_ROUNDS = 15
STARTING_S = 2.5  # a library's workers, for all the rounds of a group

# A group's forecast length. The longer it is, the more of the machine's drift each interval takes in;
# but another run waits this long for its turn.
GROUP_S = 120


class Forecast:
    def __init__(self, store: Store, effort: Effort) -> None:
        self.effort = effort
        # By system, thread count, library and workload: the FLOPs and the seconds of the largest call known.
        self._largest: dict[Runner, tuple[float, float]] = {}
        for entry in store.newest.values():
            if entry.call_s:
                workload = entry.case_id.partition(" ")[0]
                self._note((entry.system, entry.threads, entry.library, workload), entry.flops, entry.call_s)

    def learn(self, wanted: Wanted, call_s: float) -> None:
        self._note(_runner(wanted), wanted.case.flops, call_s)

    def seconds(self, wanted: Wanted) -> float:
        case, build, _ = wanted
        if build.answer.status != "ok":
            return 0
        flops, seconds = self._largest.get(_runner(wanted), (UNKNOWN_FLOPS_PER_THREAD * build.device.threads, 1))
        calls_s = CALLS_IN_A_LONG_VISIT * case.flops * seconds / flops
        effort = self.effort.of(case)
        visit_s = SHORT_VISIT_S + calls_s + case.nbytes / BYTES_MOVED_PER_S + LOADING_S * case.is_heavy
        return visit_s * max(FEWEST_ROUNDS, min(USUAL_ROUNDS, effort.budget / max(ROUND_COST_S, visit_s)))

    def total(self, wanted: Iterable[Wanted]) -> float:
        return sum(map(self.seconds, wanted))

    def with_starting(self, wanted: Sequence[Wanted]) -> float:
        measuring_s = self.total(wanted)
        libraries = len({each.build for each in wanted if each.build.answer.status == "ok"})
        return measuring_s + ceil(measuring_s / GROUP_S) * libraries * STARTING_S * min(1, self.effort.budget)

    def _note(self, runner: Runner, flops: float, call_s: float) -> None:
        if flops:
            self._largest[runner] = max((flops, call_s), self._largest.get(runner, (0, 0)))


def _runner(wanted: Wanted) -> Runner:
    return wanted.build.device.system, wanted.build.device.threads, wanted.build.library.name, wanted.case.workload


def in_parts(items: Iterable[T], share: Callable[[T], float]) -> Iterator[list[T]]:
    """Runs of items whose shares add up to at most 1. A larger item stands alone."""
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


def outlook(plan: Plan, new: Sequence[Wanted]) -> str:
    counts = f"suite {plan.study.suite}: {len(new):,} cases new, {len(plan.wanted) - len(new):,} stored"
    seconds = Forecast(plan.store, plan.study.effort).with_starting(new) if new else 0
    return f"{counts}; about {duration(seconds)} to measure" if new else f"{counts}; nothing to measure"


def outlooks_elsewhere(studies: Iterable[Study], store: Store) -> Iterator[str]:
    for study in studies:
        if found := nodes.last_survey(study):
            plan = make_plan(study, store, found)
            yield f"{outlook(plan, new_in([plan])[0])}, if the nodes are as they were last found"
        else:
            count = len(study.devices) * sum(map(len, study.cases.values()))
            yield f"suite {study.suite}: up to {count:,} cases; a first job on each device will tell which are new"
