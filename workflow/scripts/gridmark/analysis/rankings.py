"""Ranks libraries on one system, and systems against each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import nan

import pandas as pd

from gridmark.analysis.leads import with_costs, with_leads
from gridmark.analysis.places import with_places
from gridmark.analysis.speeds import geometric_mean, shared, unit_of, with_rates
from gridmark.base.intervals import Interval
from gridmark.base.numbers import rounded
from gridmark.store.schema import EXTERNAL
from gridmark.workloads import workload_named

ALL_SYSTEMS = "all systems"


@dataclass(frozen=True)
class Standing:
    """One contender's results in a contest."""

    name: str
    finished: int
    wins: int  # cases where its whole interval lies below every other contender's
    ties: int  # cases where it shares the lead
    shared_wins: int  # wins and ties among the cases that all contenders finished
    shared_ties: int
    slowdown: float  # its geometric mean time on those cases, divided by the best contender's
    mean_s: Interval  # that geometric mean time
    speedup: float  # geometric mean over the cases that it and the baseline both finished
    compared: int  # the number of those cases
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
    """The `ok` rows of one workload and dtype.

    The contenders are the libraries in one place or, for ALL_SYSTEMS, the places, each with its fastest library.
    """

    workload: str
    dtype: str
    place: str
    rows: pd.DataFrame

    @property
    def subject(self) -> str:
        if self.workload == EXTERNAL:
            return "other tools' tests"
        if workload_named(self.workload).is_self_reported:
            return "programs' own tests"
        return f"{self.workload} {self.dtype}"

    @property
    def contender(self) -> str:
        return "place" if self.place == ALL_SYSTEMS else "library"

    @property
    def baseline(self) -> str | None:
        return None if self.place == ALL_SYSTEMS else self.rows["baseline"].iloc[0]

    @property
    def is_scored(self) -> bool:
        """Whether each contender gets a single score, which needs cases that all of them finished."""
        return self.workload != EXTERNAL and workload_named(self.workload).is_scored and not self.shared_cases.empty

    @property
    def cases(self) -> int:
        return self.rows["case"].nunique()

    @cached_property
    def shared_cases(self) -> pd.Series:
        return shared(self.rows, [self.contender])["case"].drop_duplicates()

    @cached_property
    def lead(self) -> Lead | None:
        """The best two contenders, among those that finished at least half as many cases as the most complete."""
        costs = self.rows.pivot(index="case", columns=self.contender, values="cost")
        costs = costs.loc[:, 2 * costs.count() >= costs.count().max()]
        slowdowns = costs.div(costs.min(axis=1), axis=0).apply(geometric_mean)
        both = costs[slowdowns.nsmallest(2).index].dropna()
        if both.shape[1] < 2 or both.empty:
            return None
        means = both.apply(geometric_mean).sort_values()
        return Lead(str(means.index[0]), str(means.index[1]), means.iloc[1] / means.iloc[0], len(both))

    @cached_property
    def standings(self) -> list[Standing]:
        rows = self.rows if self.baseline else self.rows.assign(speedup=nan)
        rows = with_leads(rows, ["case"]).assign(is_shared=rows["case"].isin(self.shared_cases))
        # Cases drift together, so the ends of their intervals are averaged: more cases do not narrow the interval.
        means = rows[rows["is_shared"]].groupby(self.contender)[["cost", "cost_low", "cost_high"]].agg(geometric_mean)
        has_times = not _has_mixed_units(self.workload)
        standings = [
            Standing(
                name=str(name),
                finished=len(results),
                wins=int(results["won"].sum()),
                ties=int(results["tied"].sum()),
                shared_wins=int((results["won"] & results["is_shared"]).sum()),
                shared_ties=int((results["tied"] & results["is_shared"]).sum()),
                slowdown=means["cost"][name] / means["cost"].min() if len(means) else nan,
                mean_s=Interval(*means.reindex([name]).iloc[0]) if has_times else Interval(nan, nan, nan),
                speedup=geometric_mean(results["speedup"]),
                compared=int(results["speedup"].count()),
                best=f"{rounded(with_rates(results)['rate'].max())} {unit_of(results)}" if has_times else "",
                noisy=int(results["noisy"].sum()),
            )
            for name, results in rows.groupby(self.contender)
        ]
        return sorted(
            standings, key=lambda standing: (standing.slowdown if len(means) else 0, -standing.wins, -standing.ties)
        )


def contests(summary: pd.DataFrame) -> Iterator[Contest]:
    """For each workload and dtype: a contest in each place, then one across the systems that share cases."""
    rows = with_costs(with_places(summary)[summary["status"] == "ok"]).fillna({"dtype": ""})
    for (workload, dtype), group in rows[rows["cost"] > 0].groupby(["workload", "dtype"], sort=False):
        if not _has_mixed_units(str(workload)):
            for place, place_rows in group.groupby("place"):
                yield Contest(str(workload), str(dtype), str(place), place_rows)
        fastest = group.sort_values("cost", kind="stable").drop_duplicates(["place", "case"]).sort_index()
        on_several_systems = fastest[fastest.groupby("case")["system"].transform("nunique") > 1]
        if not on_several_systems.empty:
            yield Contest(str(workload), str(dtype), ALL_SYSTEMS, on_several_systems)


def _has_mixed_units(workload: str) -> bool:
    """Imported and self-reported tests each have their own unit, so they are ranked only across systems."""
    return workload == EXTERNAL or workload_named(workload).is_self_reported
