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
    workload: str  # empty if the library is missing, which affects every workload
    status: str
    count: int
    case: str  # the first of the cases, as an example
    reason: str

    @property
    def is_failure(self) -> bool:
        return self.status not in NOT_RUN


def shortfalls(summary: pd.DataFrame) -> list[Shortfall]:
    """Group the rows that are not `ok`, with failures before cases that were not run."""
    rows, found = with_places(summary).fillna({"dtype": ""}), []
    # A missing library fails every workload for the same reason, so it gets one entry.
    rows["workloads"] = rows["workload"].mask(rows["version"].isna() & ~is_imported(rows), "")
    for _, group in rows[rows["status"] != "ok"].groupby(["place", "library", "workloads", "status"]):
        first = group.iloc[0]
        place, library, workload, status, reason = first[["place", "library", "workloads", "status", "reason"]]
        case = " ".join(filter(None, first[["workload", "dtype", "case"]]))
        found.append(Shortfall(place, library, workload, status, len(group), case, reason))
    return sorted(found, key=lambda shortfall: not shortfall.is_failure)
