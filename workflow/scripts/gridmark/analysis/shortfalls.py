"""What failed, or could not be run."""

from dataclasses import dataclass

import pandas as pd

from gridmark.analysis.places import is_imported, with_places
from gridmark.base.errors import NOT_RUN


@dataclass(frozen=True)
class Shortfall:
    """The cases of one library and workload that are not `ok`, for one status."""

    place: str
    library: str
    workload: str  # empty for all
    status: str
    count: int
    case: str  # the first of them, with its reason
    reason: str

    @property
    def is_failure(self) -> bool:
        return self.status not in NOT_RUN


def shortfalls(summary: pd.DataFrame) -> list[Shortfall]:
    rows, found = with_places(summary).fillna({"dtype": ""}), []
    # A library that is not there lacks every workload for the same reason.
    rows["workloads"] = rows["workload"].mask(rows["version"].isna() & ~is_imported(rows), "")
    for _, own in rows[rows["status"] != "ok"].groupby(["place", "library", "workloads", "status"]):
        first = own.iloc[0]
        place, library, workload, status, reason = first[["place", "library", "workloads", "status", "reason"]]
        case = " ".join(filter(None, first[["workload", "dtype", "case"]]))
        found.append(Shortfall(place, library, workload, status, len(own), case, reason))
    return sorted(found, key=lambda each: not each.is_failure)
