"""What failed, could not be run, was never measured, or is too noisy to use."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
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
    """Numbers of results. The first counts all that gridmark was to time and check, and is the sum of the next four."""

    asked: int
    passed: int
    failed: int
    not_run: int  # unsupported or unavailable
    unmeasured: int
    noisy: int  # of those that passed
    reported: int  # values that programs reported about themselves
    unchecked: int  # timed by gridmark, with an output that cannot be checked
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


def outcomes(rows: pd.DataFrame) -> pd.Series:
    """For each row, the field of `Tally` that counts it."""
    status, is_ok = rows["status"], rows["status"] == "ok"
    conditions = {
        "imported": is_imported(rows),
        "reported": is_ok & is_reported(rows),
        "unchecked": is_ok & ~rows["verified"],
        "passed": is_ok,
        "not_run": status.isin(NOT_RUN),
        "unmeasured": status == UNMEASURED,
    }
    return pd.Series(np.select(list(conditions.values()), list(conditions), "failed"), rows.index)


def tally(history: pd.DataFrame) -> Tally:
    outcome = outcomes(rows := shown(history))
    counts = {name: int((outcome == name).sum()) for name in Tally._fields}
    counts["asked"] = sum(counts[name] for name in ["passed", "failed", "not_run", "unmeasured"])
    return Tally(**counts | {"noisy": int(rows["noisy"][outcome == "passed"].sum())})


def advice(history: pd.DataFrame) -> list[Advice]:
    """The commonest cause comes first."""
    noisy = history[history["is_current"] & history["noisy"] & (history["status"] == "ok")]
    found = [Advice(str(text), rows) for text, rows in noisy.groupby("advice")]
    return sorted(found, key=lambda item: -len(item.rows))


def case_names(rows: pd.DataFrame) -> pd.Series:
    """Each row's case, with its workload and dtype."""
    return (rows["workload"] + " " + rows["dtype"].fillna("")).str.rstrip() + " " + rows["case"]
