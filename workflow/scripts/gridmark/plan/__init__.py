"""What a study wants, set against what the store holds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from gridmark.base.folders import STORE
from gridmark.config.study import Study
from gridmark.plan import remeasuring
from gridmark.plan.devices import Device
from gridmark.plan.survey import Survey, Wanted, survey
from gridmark.prepare import steps as preparation
from gridmark.prepare.steps import Step
from gridmark.store import Store
from gridmark.workloads import Case
from gridmark.workloads.model import Model


@dataclass(frozen=True)
class Plan:
    study: Study
    store: Store
    devices: list[Device]
    wanted: list[Wanted]
    superseded: set[str]
    steps: dict[str, Step | None]  # by key: the last that a model needs

    def pending_steps(self, wanted: Iterable[Wanted]) -> list[Step]:
        return preparation.pending(self.steps.get(each.key) for each in wanted)

    def is_new(self, wanted: Wanted) -> bool:
        entry, effort = self.store.newest.get(wanted.key), self.study.effort.of(wanted.case)
        if entry is None or entry.id in self.superseded:
            return True
        if entry.status != "ok":
            return False
        if entry.stopped == "precision":
            return effort.precision < entry.precision
        return entry.stopped == "verdict" or effort.budget > entry.budget_s


def make_plans(studies: Iterable[Study], installs: bool = True) -> list[Plan]:
    """For this machine. Asked to remeasure, it does not trust what it remembers of libraries either."""
    store = Store(STORE)
    return [make_plan(study, store, survey(study, bool(study.remeasure), installs)) for study in studies]


def make_plan(study: Study, store: Store, found: Survey | None = None) -> Plan:
    found, study = found or survey(study), _with_known_files(study, store)
    return Plan(study, store, found.devices, found.wanted, remeasuring.superseded(study, store), found.steps)


def _with_known_files(study: Study, store: Store) -> Study:
    """Without an ONNX file, figures show the newest file of that name that has been measured."""
    cases = {}
    for case, names in study.cases.items():
        if isinstance(case, Model) and case.is_file and not case.file:
            stored = [each for each in store.newest.values() if each.case_id.startswith(f"{case.id} file=")]
            case = replace(case, file=max(stored).case_id.rpartition("=")[2]) if stored else case
        cases[case] = names
    return replace(study, cases=cases)


def by_case(wanted: Iterable[Wanted]) -> list[list[Wanted]]:
    """The libraries of each case on each device, which are measured together so that they alternate."""
    together: dict[tuple[str, Case], list[Wanted]] = {}
    for each in wanted:
        together.setdefault((each.build.device.name, each.case), []).append(each)
    return list(together.values())


def new_in(plans: Iterable[Plan]) -> list[list[Wanted]]:
    """What each plan has to measure. A case that several suites share goes to the first."""
    seen: set[str] = set()
    shares = []
    for plan in plans:
        shares.append([each for each in plan.wanted if each.key not in seen and plan.is_new(each)])
        seen.update(each.key for each in shares[-1])
    return shares
