"""Who won, and what failed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridmark.report.numbers import counted, rounded, seconds
from gridmark.summary import CONTEST
from gridmark.workloads import WORKLOADS


@dataclass(frozen=True)
class Standing:
    library: str
    wins: int  # cases where its whole interval lies below every other library's
    ties: int  # cases where it shares the lead
    speedup: float | None  # geometric mean over the cases that it and the baseline both finished
    compared: int
    best: str  # its highest speed, with the unit
    noisy: int


@dataclass(frozen=True)
class Contest:
    """The `ok` rows of one workload and dtype, on one system at one thread count."""

    workload: str
    dtype: str
    place: str
    baseline: str
    rows: pd.DataFrame

    @property
    def cases(self) -> int:
        return self.rows["case"].nunique()

    @property
    def unit(self) -> str:
        unit = WORKLOADS[self.workload].unit
        return "GOP/s" if self.dtype == "int8" and unit == "GFLOP/s" else unit

    @property
    def work(self) -> str:
        """The column that tells how large a case is."""
        return "flops" if WORKLOADS[self.workload].unit == "GFLOP/s" else "bytes"

    def best(self, rows: pd.DataFrame) -> str:
        if self.unit == "s":
            return seconds(rows["median_s"].min())
        if self.unit == "items/s":
            return f"{rounded(rows['items_per_s'].max())} {self.unit}"
        return f"{rounded((rows[self.work] / rows['median_s']).max() / 1e9)} {self.unit}"

    def standings(self) -> list[Standing]:
        rows = self.rows
        leads = rows["low_s"] <= rows.groupby("case")["high_s"].transform("min")
        shared = leads.groupby(rows["case"]).transform("sum") > 1
        standings = [
            Standing(
                str(library),
                int(own["won"].sum()),
                int(own["tied"].sum()),
                float(np.exp(np.log(own["speedup"]).mean())) if own["speedup"].count() else None,
                int(own["speedup"].count()),
                self.best(own),
                int(own["noisy"].sum()),
            )
            for library, own in rows.assign(won=leads & ~shared, tied=leads & shared).groupby("library")
        ]
        return sorted(standings, key=lambda each: (-each.wins, -each.ties, -(each.speedup or 0)))


@dataclass(frozen=True)
class Shortfall:
    """The cases of one library that are not `ok`, for one status."""

    place: str
    library: str
    status: str
    count: int
    case: str  # the first of them, with its reason
    reason: str

    @property
    def is_failure(self) -> bool:
        return self.status not in ("unsupported", "unavailable")


def contests(summary: pd.DataFrame) -> Iterator[Contest]:
    rows = with_places(summary)
    for _, own in rows[rows["status"] == "ok"].groupby(CONTEST):
        first = own.iloc[0]
        yield Contest(first["workload"], first["dtype"], first["place"], first["baseline"], own)


def shortfalls(summary: pd.DataFrame) -> list[Shortfall]:
    rows, found = with_places(summary), []
    for _, own in rows[rows["status"] != "ok"].groupby(["place", "library", "status"]):
        first = own.iloc[0]
        case = f"{first['workload']} {first['dtype']} {first['case']}"
        found.append(Shortfall(first["place"], first["library"], first["status"], len(own), case, first["reason"]))
    return sorted(found, key=lambda each: not each.is_failure)


def with_places(summary: pd.DataFrame) -> pd.DataFrame:
    """Adds `place`: the hardware and thread count in words, with the system's id where two read alike."""
    threads = summary["threads"].map(lambda count: counted(count, "thread"))
    place = summary["hardware"] + ", " + threads
    is_ambiguous = summary.groupby(place)["system"].transform("nunique") > 1
    return summary.assign(place=place.mask(is_ambiguous, place + " (" + summary["system"].str[-6:] + ")"))
