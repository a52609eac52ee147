"""Which of the stored measurements a suite's summary shows."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property

import pyarrow as pa
import pyarrow.parquet as pq

from gridmark.analysis.ceilings import ceilings
from gridmark.base.digests import digest
from gridmark.base.errors import stop
from gridmark.config.study import Study
from gridmark.store import Address, Entry, Store, age

DIGEST_KEY = b"gridmark_summary_of"


class Selection:
    """A study's rows in the store as it is now. `asked` has the cases that this run has planned, if any."""

    def __init__(self, study: Study, store: Store, asked: Sequence[Address] = ()) -> None:
        self.study, self.store, self.asked = study, store, asked
        case_ids = {case.id for case in study.cases}
        entries = [entry for entry in store.newest.values() if entry.case_id in case_ids or study.whole_store]
        self.current = self._current(entries)
        shown = {entry.id for entry in self.current}
        # The results of the libraries' other builds.
        self.earlier = [entry for entry in entries if entry.status == "ok" and entry.id not in shown]
        self.ceilings = ceilings(study, store.newest.values())

    def read(self) -> pa.Table:
        return self.store.read([*self.current, *self.earlier])

    @cached_property
    def digest(self) -> str:
        """A digest of all that the summary is made from. The summary carries it, to show whether it is current."""
        rows = [(entry.id, entry.device) for entry in sorted(self.current) + sorted(self.earlier)]
        declared = [list(map(asdict, self.study.figures)), list(map(asdict, self.study.tables))]
        presentation = [self.study.baseline, declared, asdict(self.study.display)]
        asked = [(case.id, names, self.study.only_on.get(case)) for case, names in self.study.cases.items()]
        return digest(rows, asked, presentation, sorted(self.ceilings.items()))

    def is_summarised(self) -> bool:
        try:
            metadata = pq.read_metadata(self.study.folder / "summary.parquet").metadata or {}
        except (OSError, pa.ArrowException):
            return False
        return bool(metadata.get(DIGEST_KEY) == self.digest.encode())

    def has_only_failures(self) -> bool:
        """Whether no planned case is `ok`. It goes by names: a cluster may have used another kind of node."""
        passed = {(entry.device, entry.library, entry.case_id) for entry in self.current if entry.status == "ok"}
        asked = ((address.device, address.library, address.case_id) for address in self.asked)
        return bool(self.asked) and passed.isdisjoint(asked)

    def _current(self, entries: list[Entry]) -> list[Entry]:
        """One entry for each case on each system, thread count and library.

        For a planned case, that is the newest measurement of exactly what is installed now. For any other it is the
        newest of any build, except that `unavailable` displaces no measurement.
        """
        chosen: dict[tuple[str, int, str, str], Entry | None] = {
            (entry.system, entry.threads, entry.library, entry.case_id): entry
            for entry in sorted(entries, key=lambda entry: (entry.status != "unavailable", age(entry)))
        }
        chosen |= {address[:4]: self.store.newest.get(address.key) for address in self.asked}
        # An earlier run may have had another name for the same hardware.
        names = {(address.system, address.threads): address.device for address in self.asked}
        return [
            entry._replace(device=names.get((entry.system, entry.threads), entry.device))
            for entry in filter(None, chosen.values())
        ]


def require_results(selections: Iterable[Selection]) -> None:
    """Exit with 1 if a suite has nothing but failures. Some failed cases among others are only data."""
    if empty := [selection.study.suite for selection in selections if selection.has_only_failures()]:
        stop(f"no case of {', '.join(empty)} could be measured", status=1)
