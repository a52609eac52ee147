"""What failed, could not be run, was never measured, or is too noisy to use."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from gridmark.analysis.contenders import shown
from gridmark.analysis.places import is_imported, is_reported
from gridmark.analysis.unmeasured import UNMEASURED
from gridmark.base.errors import NOT_RUN


@dataclass(frozen=True)
class Shortfall:
    """The cases of one contender and workload that are not `ok`, for one status."""

    place: str
    library: str
    contender: str
    workload: str  # empty if the library is missing, which affects every workload
    status: str
    cases: list[str]  # each with its workload and dtype
    reason: str  # of the first case

    @property
    def count(self) -> int:
        return len(self.cases)

    @property
    def case(self) -> str:
        return self.cases[0]

    @property
    def is_failure(self) -> bool:
        return self.status not in (*NOT_RUN, UNMEASURED)


class Tally(NamedTuple):
    """Numbers of results. The first counts all that gridmark was to time itself, and is the sum of the next four."""

    asked: int
    passed: int
    failed: int
    not_run: int  # unsupported or unavailable
    unmeasured: int
    noisy: int  # of those that passed
    reported: int  # values that programs reported about themselves
    imported: int


class Advice(NamedTuple):
    """What to do about the noisy results that have the same cause."""

    text: str
    rows: pd.DataFrame


def shortfalls(history: pd.DataFrame) -> list[Shortfall]:
    """Group the rows that are not `ok`: failures, then cases never measured, then those that cannot be run."""
    rows = shown(history)
    rows = rows[rows["status"] != "ok"].fillna({"reason": ""})
    # A missing library fails every workload for the same reason, so it gets one entry.
    is_missing = rows["version"].isna() & ~is_imported(rows) & (rows["status"] != UNMEASURED)
    rows = rows.assign(workloads=rows["workload"].mask(is_missing, ""), name=case_names(rows))
    groups = rows.groupby(["place", "library", "contender", "workloads", "status"])
    found = [
        Shortfall(place, library, contender, workload, status, cases, reason)
        for (place, library, contender, workload, status), cases, reason in groups.agg(
            {"name": list, "reason": "first"}
        ).itertuples()
    ]
    return sorted(found, key=lambda shortfall: (not shortfall.is_failure, shortfall.status != UNMEASURED))


def tally(history: pd.DataFrame) -> Tally:
    rows = shown(history)
    own = rows[~is_imported(rows) & ~(is_reported(rows) & (rows["status"] == "ok"))]
    passed, not_run, unmeasured = (int(own["status"].isin(some).sum()) for some in (["ok"], NOT_RUN, [UNMEASURED]))
    return Tally(
        asked=len(own),
        passed=passed,
        failed=len(own) - passed - not_run - unmeasured,
        not_run=not_run,
        unmeasured=unmeasured,
        noisy=int((own["noisy"] & (own["status"] == "ok")).sum()),
        reported=int((is_reported(rows) & (rows["status"] == "ok")).sum()),
        imported=int(is_imported(rows).sum()),
    )


def advice(history: pd.DataFrame) -> list[Advice]:
    """The commonest cause comes first."""
    noisy = history[history["is_current"] & history["noisy"] & (history["status"] == "ok")]
    found = [Advice(str(text), rows) for text, rows in noisy.groupby("advice")]
    return sorted(found, key=lambda item: -len(item.rows))


def case_names(rows: pd.DataFrame) -> pd.Series:
    """Each row's case, with its workload and dtype."""
    return (rows["workload"] + " " + rows["dtype"].fillna("")).str.rstrip() + " " + rows["case"]
