"""Who won, and what failed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gridmark.report.numbers import rounded
from gridmark.report.places import is_own, with_places
from gridmark.report.speeds import geometric_mean, shared, unit_of, with_rates
from gridmark.store import EXTERNAL

ALL_SYSTEMS = "all systems"
# Workloads whose tests each have a unit of their own, and that are ranked only across systems.
OTHERS = {EXTERNAL: "other tools' tests", "command": "programs' own tests"}


@dataclass(frozen=True)
class Standing:
    name: str
    finished: int
    wins: int  # cases where its whole interval lies below every other contender's
    ties: int  # cases where it shares the lead
    shared_wins: int  # the same two, among the cases that all contenders finished
    shared_ties: int
    slowdown: float  # on those cases, its geometric mean time over the least of any contender
    mean_s: float  # and that time itself
    speedup: float  # geometric mean over the cases that it and the baseline both finished
    compared: int
    best: str  # its highest speed, with the unit
    noisy: int


@dataclass(frozen=True)
class Lead:
    first: str
    second: str
    ratio: float  # over the cases that both finished
    cases: int


@dataclass(frozen=True)
class Contest:
    """The `ok` rows of one workload and dtype: of the libraries in one place, or of each place's quickest."""

    workload: str
    dtype: str
    place: str
    rows: pd.DataFrame

    @property
    def subject(self) -> str:
        return OTHERS.get(self.workload) or f"{self.workload} {self.dtype}"

    @property
    def contender(self) -> str:
        return "place" if self.place == ALL_SYSTEMS else "library"

    @property
    def baseline(self) -> str | None:
        return None if self.place == ALL_SYSTEMS else self.rows["baseline"].iloc[0]

    @property
    def cases(self) -> int:
        return self.rows["case"].nunique()

    @cached_property
    def shared_cases(self) -> pd.Series:
        return shared(self.rows, [self.contender])["case"].drop_duplicates()

    @cached_property
    def lead(self) -> Lead | None:
        """The two that are nearest the best, among those that finished at least half as many cases as any."""
        costs = self.rows.pivot(index="case", columns=self.contender, values="cost")
        costs = costs.loc[:, 2 * costs.count() >= costs.count().max()]
        both = costs[costs.div(costs.min(axis=1), axis=0).apply(geometric_mean).nsmallest(2).index].dropna()
        if both.shape[1] < 2 or both.empty:
            return None
        means = both.apply(geometric_mean).sort_values()
        return Lead(str(means.index[0]), str(means.index[1]), means.iloc[1] / means.iloc[0], len(both))

    @cached_property
    def standings(self) -> list[Standing]:
        rows = self.rows if self.baseline else self.rows.assign(speedup=float("nan"))
        leads = rows["cost_low"] <= rows.groupby("case")["cost_high"].transform("min")
        is_tied = leads.groupby(rows["case"]).transform("sum") > 1
        rows = rows.assign(won=leads & ~is_tied, tied=leads & is_tied, is_shared=rows["case"].isin(self.shared_cases))
        means = rows[rows["is_shared"]].groupby(self.contender)["cost"].agg(geometric_mean)
        standings = [
            Standing(
                str(name),
                len(own),
                int(own["won"].sum()),
                int(own["tied"].sum()),
                int((own["won"] & own["is_shared"]).sum()),
                int((own["tied"] & own["is_shared"]).sum()),
                slowdown=means[name] / means.min() if len(means) else float("nan"),
                mean_s=means[name] if len(means) and self.workload not in OTHERS else float("nan"),
                speedup=geometric_mean(own["speedup"]),
                compared=int(own["speedup"].count()),
                best="" if self.workload in OTHERS else f"{rounded(with_rates(own)['rate'].max())} {unit_of(own)}",
                noisy=int(own["noisy"].sum()),
            )
            for name, own in rows.groupby(self.contender)
        ]
        return sorted(standings, key=lambda each: (each.slowdown if len(means) else 0, -each.wins, -each.ties))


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
        return self.status not in ("unsupported", "unavailable")


def contests(summary: pd.DataFrame) -> Iterator[Contest]:
    rows = with_costs(with_places(summary)[summary["status"] == "ok"]).fillna({"dtype": ""})
    for (workload, dtype), alike in rows[rows["cost"] > 0].groupby(["workload", "dtype"], sort=False):
        for place, own in alike.groupby("place") if workload not in OTHERS else []:
            yield Contest(str(workload), str(dtype), str(place), own)
        quickest = alike.sort_values("cost", kind="stable").drop_duplicates(["place", "case"]).sort_index()
        if not (rivals := quickest[quickest.groupby("case")["system"].transform("nunique") > 1]).empty:
            yield Contest(str(workload), str(dtype), ALL_SYSTEMS, rivals)


def with_costs(rows: pd.DataFrame) -> pd.DataFrame:
    """A time, or for another tool's test whatever is better when lower. A value with no interval is its own."""
    is_higher = rows["better"] == "higher"
    cost = rows["median_s"].fillna(rows["value"].mask(is_higher, 1 / rows["value"]))
    low = rows["low_s"].fillna(rows["value_low"].mask(is_higher, 1 / rows["value_high"]))
    high = rows["high_s"].fillna(rows["value_high"].mask(is_higher, 1 / rows["value_low"]))
    return rows.assign(cost=cost, cost_low=low.fillna(cost), cost_high=high.fillna(cost))


def shortfalls(summary: pd.DataFrame) -> list[Shortfall]:
    rows, found = with_places(summary).fillna({"dtype": ""}), []
    # A library that is not there lacks every workload for the same reason.
    rows["workloads"] = rows["workload"].mask(rows["version"].isna() & is_own(rows), "")
    for _, own in rows[rows["status"] != "ok"].groupby(["place", "library", "workloads", "status"]):
        first = own.iloc[0]
        place, library, workload, status, reason = first[["place", "library", "workloads", "status", "reason"]]
        case = " ".join(filter(None, first[["workload", "dtype", "case"]]))
        found.append(Shortfall(place, library, workload, status, len(own), case, reason))
    return sorted(found, key=lambda each: not each.is_failure)
