"""Which of the stored measurements a suite's summary shows."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property

import pyarrow as pa
import pyarrow.parquet as pq

from gridmark.analysis.ceilings import ceilings
from gridmark.base.digests import digest
from gridmark.base.errors import stop
from gridmark.plan import Plan
from gridmark.store import Entry, age

DIGEST_KEY = b"gridmark_summary_of"


class Selection:
    """Of the store as it is when this is made."""

    def __init__(self, plan: Plan) -> None:
        self.plan, study, stored = plan, plan.study, plan.store.newest.values()
        cases = {case.id for case in study.cases}
        entries = [entry for entry in stored if entry.case_id in cases or study.whole_store]
        self.current = _current(plan, entries)
        shown = {entry.id for entry in self.current}
        # The results of the libraries' other builds.
        self.earlier = [entry for entry in entries if entry.status == "ok" and entry.id not in shown]
        self.ceilings = ceilings(study, stored)

    def read(self) -> pa.Table:
        return self.plan.store.read([*self.current, *self.earlier])

    @cached_property
    def digest(self) -> str:
        """Stands for all that the summary is made from."""
        study, shown = self.plan.study, [(each.id, each.device) for each in sorted(self.current) + sorted(self.earlier)]
        wishes = [study.baseline, list(map(asdict, study.figures))]
        return digest(shown, [case.id for case in study.cases], wishes, sorted(self.ceilings.items()))

    def is_summarised(self) -> bool:
        try:
            metadata = pq.read_metadata(self.plan.study.folder / "summary.parquet").metadata or {}
        except OSError, pa.ArrowException:
            return False
        return bool(metadata.get(DIGEST_KEY) == self.digest.encode())

    def has_only_failures(self) -> bool:
        """Of what the run asks for. By names: a cluster may have run a job on another kind of node than it asked."""
        passed = {(each.device, each.library, each.case_id) for each in self.current if each.status == "ok"}
        asked = ((build.device.name, build.library.name, case.id) for case, build, _ in self.plan.wanted)
        return bool(self.plan.wanted) and passed.isdisjoint(asked)


def require_results(selections: Iterable[Selection]) -> None:
    """For the end of a run: failed cases are data, but a run that has nothing else has failed."""
    if empty := [each.plan.study.suite for each in selections if each.has_only_failures()]:
        stop(f"no case of {', '.join(empty)} could be measured", status=1)


def _current(plan: Plan, entries: list[Entry]) -> list[Entry]:
    """One entry for each case on each system, thread count and library.

    Where this run asks for a case, that is the newest measurement of just what is installed now.
    Elsewhere it is the newest of any build; a library's absence displaces no measurement.
    """
    chosen: dict[tuple[str, int, str, str], Entry | None] = {
        (entry.system, entry.threads, entry.library, entry.case_id): entry
        for entry in sorted(entries, key=lambda entry: (entry.status != "unavailable", age(entry)))
    }
    for case, build, key in plan.wanted:
        chosen[build.device.system, build.device.threads, build.library.name, case.id] = plan.store.newest.get(key)
    # An earlier run may have had another name for the same hardware.
    names = {(each.system, each.threads): each.name for each in plan.devices}
    return [
        entry._replace(device=names.get((entry.system, entry.threads), entry.device))
        for entry in filter(None, chosen.values())
    ]
