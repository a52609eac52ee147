"""A study set against a machine and the store: which cases are missing, and why."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from gridmark.base.errors import InputError
from gridmark.base.folders import STORE
from gridmark.config.study import Study
from gridmark.plan import remeasuring
from gridmark.plan.cases import PlannedCase, plan_cases
from gridmark.plan.models import with_stored_files
from gridmark.plan.troubles import why_try_again
from gridmark.plan.workload_files import with_described_cases, with_stored_cases
from gridmark.prepare import steps
from gridmark.store import Address, Store


@dataclass(frozen=True)
class Plan:
    study: Study
    store: Store
    cases: list[PlannedCase]
    superseded: Collection[str]  # the ids of stored measurements that `remeasure` replaces

    @cached_property
    def addresses(self) -> list[Address]:
        """Where the result of each case is, or will be, in the store."""
        return [planned.address for planned in self.cases]

    def measured_addresses(self, earlier: Iterable[Address]) -> list[Address]:
        """The same once all has been measured. `earlier` are the addresses that the run set out to measure.

        Those stand in where a library has changed since, as by saving what it has tuned. Raises if a result is missing.
        """
        stored = {address[:4]: address for address in earlier if address.key in self.store.newest}
        found = [now if now.key in self.store.newest else stored.get(now[:4], now) for now in self.addresses]
        if changed := dict.fromkeys(address.library for address in found if address.key not in self.store.newest):
            problem = (
                f"{', '.join(changed)} or a case's file changed after this run was planned, so results are missing"
            )
            raise InputError(f"{problem}; run the command again")
        return found

    def why_missing(self, planned: PlannedCase) -> str | None:
        """Why the store has no measurement that will do for this case, or None if it has one."""
        entry, effort = self.store.newest.get(planned.key), self.study.effort.of(planned.case)
        if entry is None:
            return "not in the store"
        if entry.id in self.superseded:
            return "to be remeasured"
        if change := planned.build.reader.change_since(entry.reads):
            return f"stored {change}"
        if entry.status != "ok":
            return why_try_again(entry, effort)
        if entry.stopped == "verdict":
            return "measured only by the gate"
        if entry.stopped == "precision":
            return "stored with a looser precision" if effort.precision < entry.precision else None
        return "stored with a smaller budget" if effort.budget > entry.budget_s else None


def make_plan(study: Study, store: Store, cases: list[PlannedCase] | None = None) -> Plan:
    """Without `cases`, they are planned on this machine. With `remeasure`, every library is probed again."""
    cases = plan_cases(study, afresh=bool(study.remeasure)) if cases is None else cases
    study = with_stored_cases(with_described_cases(study), store)
    return Plan(with_stored_files(study, store), store, cases, remeasuring.superseded(study, store))


def make_plans(studies: Iterable[Study]) -> list[Plan]:
    store = Store(STORE)
    return [make_plan(study, store) for study in studies]


def plan_with_environments(study: Study, store: Store, afresh: bool = False) -> Plan:
    """Plan, after building the environments that the libraries lack. Under Snakemake, jobs build them."""
    cases = plan_cases(study, afresh)
    for step in (missing := steps.pending(planned.build.pending_environment for planned in cases)):
        steps.take(step, study.effort.timeout)
    return make_plan(study, store, plan_cases(study) if missing else cases)


def new_cases(plans: Iterable[Plan]) -> list[list[PlannedCase]]:
    """What each plan has to measure. A case that several suites share goes to the first.

    A library whose environment has yet to be built has no known key, so all of its cases count as new.
    """
    seen: set[str] = set()
    shares = []
    for plan in plans:
        unseen = (planned for planned in plan.cases if planned.key not in seen)
        shares.append([planned for planned in unseen if planned.build.pending_environment or plan.why_missing(planned)])
        seen.update(planned.key for planned in shares[-1])
    return shares
