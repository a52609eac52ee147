"""Who won."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gridmark.analysis.leads import with_costs, with_leads
from gridmark.analysis.places import with_places
from gridmark.analysis.speeds import geometric_mean, shared, unit_of, with_rates
from gridmark.base.intervals import Interval
from gridmark.base.numbers import rounded
from gridmark.store.schema import EXTERNAL
from gridmark.workloads.routines import Routine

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
    mean_s: Interval  # and that time itself
    speedup: float  # geometric mean over the cases that it and the baseline both finished
    compared: int
    best: str  # its highest speed, with the unit
    noisy: int

    @property
    def score(self) -> Interval:
        """The geometric mean of its calls per second."""
        return Interval(1 / self.mean_s.middle, 1 / self.mean_s.high, 1 / self.mean_s.low)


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
    def is_scored(self) -> bool:
        """Whether its cases are one benchmark, of which people quote only the score."""
        return self.workload == Routine.workload and not self.shared_cases.empty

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
        rows = with_leads(rows, ["case"]).assign(is_shared=rows["case"].isin(self.shared_cases))
        # Cases drift together, so their intervals are averaged as they are, and not narrowed by their number.
        costs = rows[rows["is_shared"]].groupby(self.contender)[["cost", "cost_low", "cost_high"]].agg(geometric_mean)
        means, times = costs["cost"], costs[:0] if self.workload in OTHERS else costs
        standings = [
            Standing(
                str(name),
                len(own),
                int(own["won"].sum()),
                int(own["tied"].sum()),
                int((own["won"] & own["is_shared"]).sum()),
                int((own["tied"] & own["is_shared"]).sum()),
                slowdown=means[name] / means.min() if len(means) else float("nan"),
                mean_s=Interval(*times.reindex([name]).iloc[0]),
                speedup=geometric_mean(own["speedup"]),
                compared=int(own["speedup"].count()),
                best="" if self.workload in OTHERS else f"{rounded(with_rates(own)['rate'].max())} {unit_of(own)}",
                noisy=int(own["noisy"].sum()),
            )
            for name, own in rows.groupby(self.contender)
        ]
        return sorted(standings, key=lambda each: (each.slowdown if len(means) else 0, -each.wins, -each.ties))


def contests(summary: pd.DataFrame) -> Iterator[Contest]:
    rows = with_costs(with_places(summary)[summary["status"] == "ok"]).fillna({"dtype": ""})
    for (workload, dtype), alike in rows[rows["cost"] > 0].groupby(["workload", "dtype"], sort=False):
        for place, own in alike.groupby("place") if workload not in OTHERS else []:
            yield Contest(str(workload), str(dtype), str(place), own)
        quickest = alike.sort_values("cost", kind="stable").drop_duplicates(["place", "case"]).sort_index()
        if not (rivals := quickest[quickest.groupby("case")["system"].transform("nunique") > 1]).empty:
            yield Contest(str(workload), str(dtype), ALL_SYSTEMS, rivals)
