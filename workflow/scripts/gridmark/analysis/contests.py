"""Who leads, by how much and how surely: among the libraries of a place, and among systems."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from gridmark.analysis.duels import Duel, Duels
from gridmark.analysis.leads import leads_in, with_costs
from gridmark.analysis.pairs import both_ways, case_pairs
from gridmark.analysis.speeds import unit_of, with_rates
from gridmark.base.intervals import Interval
from gridmark.base.numbers import rounded
from gridmark.base.variants import variant_of
from gridmark.store.schema import EXTERNAL
from gridmark.workloads import workload_named

ALL_SYSTEMS = "all systems"


@dataclass(frozen=True)
class Answer:
    """`outcome` is one of:

    alone      there is one contender, which wins nothing
    disjoint   no two share a case
    winner     one is unbeaten, and is clearly faster than all with which it shares cases
    tie        several are unbeaten, and each two of them share cases
    undecided  anything else: the duels are on different cases, and do not settle it
    """

    outcome: Literal["alone", "disjoint", "winner", "tie", "undecided"]
    leaders: list[str]  # the winner, or all that tie
    duel: Duel | None  # the first in the ranking against the next with which it shares cases
    unmatched: list[str]  # those that share no case with the first


@dataclass(frozen=True)
class Standing:
    """One contender's results in a contest."""

    name: str
    finished: int
    wins: int  # cases that it leads alone, against at least one rival
    ties: int  # cases where it shares the lead
    against_first: Duel | None  # None for the first itself, and if they share no case
    against_baseline: Duel | None
    mean_s: Interval | None  # its geometric mean time, on the cases that all contenders finished
    best: str  # its highest speed, with the unit
    noisy: int

    @property
    def score(self) -> Interval | None:
        """The geometric mean of its calls per second."""
        return self.mean_s and Interval(1 / self.mean_s.middle, 1 / self.mean_s.high, 1 / self.mean_s.low)


class Contest:
    """The `ok` rows of one workload, dtype and method version, with `cost`, `won` and `tied`.

    The contenders are the libraries in one place or, across systems, the places, each with its fastest library.
    """

    def __init__(self, rows: pd.DataFrame, place: str, preferred_baseline: str | None = None) -> None:
        self.workload, self.dtype, self.place = str(rows["workload"].iloc[0]), str(rows["dtype"].iloc[0]), place
        self.is_across_systems = place.startswith(ALL_SYSTEMS)
        self.contender = "place" if self.is_across_systems else "contender"  # the column that names them
        self.pairs = case_pairs(rows, ["case_id"])
        self.rows = rows.assign(**leads_in(rows, ["case_id"], self.pairs))
        self.cases = rows["case_id"].nunique()
        self._preferred_baseline = preferred_baseline

    @property
    def subject(self) -> str:
        return subject_of(self.workload, self.dtype)

    @property
    def has_times(self) -> bool:
        return not has_mixed_units(self.workload)

    @property
    def is_scored(self) -> bool:
        """Whether each contender gets a single score, which needs cases that all of them finished."""
        return self.has_times and workload_named(self.workload).is_scored and not self.shared_cases.empty

    @cached_property
    def baseline(self) -> str | None:
        """The baseline library's contender. Of several builds, it is the one with the most results."""
        if self.is_across_systems:
            return None
        for library in [self._preferred_baseline, self.rows["baseline"].iloc[0]]:
            if len(builds := self.rows.loc[self.rows["library"] == library, "contender"]):
                return str(builds.mode().iloc[0])
        return None

    @cached_property
    def shared_cases(self) -> pd.Series:
        """The ids of the cases that every contender finished."""
        finishers = self.rows["case_id"].value_counts(sort=False)
        return finishers.index[finishers == len(self._duels.names)].to_series()

    @cached_property
    def ranked(self) -> list[str]:
        return self._duels.ranked()

    def duel(self, first: str, second: str) -> Duel | None:
        return self._duels.between(first, second)

    def duels(self) -> list[Duel]:
        """Those of every two contenders, the better ranked first. A sweep's variants have none with each other."""
        libraries = dict(zip(self.rows["contender"], self.rows["library"], strict=True))
        sweeps = {name: variant.family for name in libraries if (variant := variant_of(libraries[name])).setting}
        rivals = (
            two for two in combinations(self.ranked, 2) if two[0] not in sweeps or len({*map(sweeps.get, two)}) > 1
        )
        return [duel for two in rivals if (duel := self.duel(*two))]

    @cached_property
    def answer(self) -> Answer:
        first, *others = self.ranked
        duels = [duel for other in others if (duel := self.duel(first, other))]
        unmatched = [other for other in others if not self.duel(first, other)]
        if not duels:
            return Answer("disjoint" if others else "alone", [], None, unmatched)
        unbeaten = sorted(self._duels.unbeaten(), key=self.ranked.index)
        if unbeaten == [first] and all(duel.is_clear for duel in duels):
            return Answer("winner", unbeaten, duels[0], unmatched)
        if len(unbeaten) > 1 and all(self.duel(*two) for two in combinations(unbeaten, 2)):
            return Answer("tie", unbeaten, duels[0], unmatched)
        return Answer("undecided", [], duels[0], unmatched)

    @cached_property
    def standings(self) -> list[Standing]:
        rows, names = self.rows, self.rows[self.contender]
        counts = rows[["won", "tied", "noisy"]].assign(finished=1).groupby(names).sum().to_dict("index")
        logs = rows.loc[rows["case_id"].isin(self.shared_cases), ["cost", "cost_low", "cost_high"]].apply(np.log)
        means = {name: Interval(*np.exp(ends).tolist()) for name, *ends in logs.groupby(names).mean().itertuples()}
        rates, unit = (with_rates(rows)["rate"].groupby(names).max(), unit_of(rows)) if self.has_times else (None, "")
        return [
            Standing(
                name=name,
                finished=counts[name]["finished"],
                wins=counts[name]["won"],
                ties=counts[name]["tied"],
                against_first=self.duel(name, self.ranked[0]),
                against_baseline=self.duel(name, self.baseline) if self.baseline else None,
                mean_s=means.get(name) if self.has_times else None,
                best="" if rates is None else f"{rounded(rates[name])} {unit}",
                noisy=counts[name]["noisy"],
            )
            for name in self.ranked
        ]

    def speedups(self) -> pd.DataFrame:
        """Each row's speed-up over the baseline, as `ratio`, `low` and `high`. Empty where that has no result."""
        pairs = both_ways(self.pairs)
        is_baseline = (self.rows[self.contender] == self.baseline).to_numpy()
        speedups = pairs[is_baseline[pairs["first"]]].set_index("second")[["ratio", "low", "high"]]
        speedups = speedups.reindex(range(len(self.rows))).set_axis(self.rows.index)
        speedups.loc[is_baseline] = 1.0
        return speedups

    @cached_property
    def _duels(self) -> Duels:
        return Duels(self.rows[self.contender], self.pairs)


def contests(history: pd.DataFrame, baseline: str | None = None) -> list[Contest]:
    """For each workload and dtype: a contest in each place, then one across systems. `baseline` replaces the suite's.

    Any selection of the history's rows will do. Only the current ones take part.
    """
    rows = with_costs(history[history["is_current"] & (history["status"] == "ok")]).fillna({"dtype": ""})
    found = []
    for (workload, _), group in rows[rows["cost"] > 0].groupby(["workload", "dtype"], sort=False):
        for place, place_rows in group.groupby("place"):
            # Most such tests have one program each, and so nothing to rank.
            if not has_mixed_units(str(workload)) or place_rows["case_id"].duplicated().any():
                found.append(Contest(place_rows, str(place), baseline))
        found += _across_systems(group)
    return found


def _across_systems(rows: pd.DataFrame) -> Iterator[Contest]:
    """One contest for each version of gridmark's method, the newest first. Published results join each."""
    fastest = rows.sort_values("cost", kind="stable").drop_duplicates(["place", "case_id"]).sort_index()
    methods = sorted(fastest["method"].dropna().unique(), reverse=True)
    for method in methods or [0]:
        alike = fastest[fastest["method"].fillna(method) == method]
        if alike["system"].nunique() > 1:
            yield Contest(alike, f"{ALL_SYSTEMS}, method {method}" if len(methods) > 1 else ALL_SYSTEMS)


def subject_of(workload: str, dtype: str) -> str:
    if workload == EXTERNAL:
        return "other tools' tests"
    return "programs' own tests" if has_mixed_units(workload) else f"{workload} {dtype}".strip()


def has_mixed_units(workload: str) -> bool:
    """Imported and self-reported tests each have their own unit, so only their ratios can be averaged."""
    return workload == EXTERNAL or workload_named(workload).is_self_reported
