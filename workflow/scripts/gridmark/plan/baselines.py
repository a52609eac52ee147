"""Which library the others of a case are paired with while they are measured."""

from collections import Counter
from collections.abc import Iterable

from gridmark.plan import Plan
from gridmark.plan.cases import PlannedCase, by_case


def baselines_of(plan: Plan, new: Iterable[PlannedCase]) -> dict[PlannedCase, PlannedCase]:
    """The baseline of each of these cases, which may be the case itself."""
    new, counts = set(new), Counter(planned.build for planned in plan.cases)

    def is_usable(planned: PlannedCase) -> bool:
        if planned in new:
            return planned.build.may_run
        # A program takes too long to run again only for the sake of pairs.
        is_stored = not plan.why_missing(planned) and plan.store.newest[planned.key].status == "ok"
        return is_stored and not planned.case.is_self_reported

    def rank(planned: PlannedCase) -> tuple[object, ...]:
        name = planned.build.library.name
        return name != plan.study.baseline, name != planned.case.baseline, planned in new, -counts[planned.build], name

    baselines: dict[PlannedCase, PlannedCase] = {}
    for libraries in by_case(plan.cases):
        if rivals := [planned for planned in libraries if planned in new and planned.build.may_run]:
            baselines |= dict.fromkeys(rivals, min(filter(is_usable, libraries), key=rank))
    return baselines


def companions_of(plan: Plan, new: Iterable[PlannedCase]) -> list[PlannedCase]:
    """The stored baselines of these cases. They are timed again beside them, and their own results stay as they are."""
    baselines = baselines_of(plan, new)
    return [baseline for baseline in dict.fromkeys(baselines.values()) if baseline not in baselines]
