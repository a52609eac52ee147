"""What a study wants, set against what the store holds."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from gridmark import preparation, remeasuring
from gridmark.ceilings import Ceilings, ceilings
from gridmark.digests import digest
from gridmark.errors import stop
from gridmark.machine.devices import Device
from gridmark.preparation import Step
from gridmark.store import Entry, Store, age
from gridmark.study import STORE, Study
from gridmark.survey import Survey, Wanted, survey
from gridmark.workloads import Case
from gridmark.workloads.model import Model

SUMMARY_DIGEST_KEY = b"gridmark_summary_of"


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

    @property
    def summary_entries(self) -> list[Entry]:
        """One entry for each of the suite's cases on each system, thread count and library in the store.

        Where this run asks for a case, that is the newest measurement of just what is installed now.
        Elsewhere it is the newest of any build; a library's absence displaces no measurement.
        """
        entries = self._entries()
        chosen: dict[tuple[str, int, str, str], Entry | None] = {
            (entry.system, entry.threads, entry.library, entry.case_id): entry
            for entry in sorted(entries, key=lambda entry: (entry.status != "unavailable", age(entry)))
        }
        for case, build, key in self.wanted:
            place = (build.device.system, build.device.threads, build.library.name, case.id)
            chosen[place] = self.store.newest.get(key)
        # An earlier run may have had another name for the same hardware.
        names = {(each.system, each.threads): each.name for each in self.devices}
        return [
            entry._replace(device=names.get((entry.system, entry.threads), entry.device))
            for entry in filter(None, chosen.values())
        ]

    def earlier_entries(self, current: list[Entry]) -> list[Entry]:
        """The results of the libraries' other builds."""
        shown = {entry.id for entry in current}
        return [entry for entry in self._entries() if entry.status == "ok" and entry.id not in shown]

    def _entries(self) -> list[Entry]:
        cases = {case.id for case in self.study.cases}
        return [entry for entry in self.store.newest.values() if entry.case_id in cases or self.study.whole_store]

    def ceilings(self) -> Ceilings:
        return ceilings(self.study, self.store.newest.values())

    def summary_digest(self) -> str:
        """Stands for all that the summary is made from."""
        study, entries = self.study, [*sorted(current := self.summary_entries), *sorted(self.earlier_entries(current))]
        shown, wishes = [(each.id, each.device) for each in entries], [study.baseline, list(map(asdict, study.figures))]
        return digest(shown, [case.id for case in study.cases], wishes, sorted(self.ceilings().items()))

    def measured_nothing(self) -> bool:
        """By keys, then by names: a cluster may have run a job on another kind of node than the one it asked."""
        if any((entry := self.store.newest.get(each.key)) and entry.status == "ok" for each in self.wanted):
            return False
        asked = {(build.device.name, build.library.name, case.id) for case, build, _ in self.wanted}
        entries = (each for each in self.summary_entries if (each.device, each.library, each.case_id) in asked)
        return bool(asked) and not any(entry.status == "ok" for entry in entries)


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


def require_results(plans: Iterable[Plan]) -> None:
    """For the end of a run: failed cases are data, but a run that has nothing else has failed."""
    if empty := [plan.study.suite for plan in plans if plan.measured_nothing()]:
        stop(f"no case of {', '.join(empty)} could be measured", status=1)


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
