"""Two contenders, compared on the cases that both finished."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridmark.analysis.leads import CLOSE, with_costs
from gridmark.analysis.pairs import both_ways, case_pairs
from gridmark.base.intervals import Interval


@dataclass(frozen=True)
class Duel:
    first: str
    second: str
    cases: int
    # How many times as fast the first is: the geometric mean over the cases. Their errors may all point one way, so
    # the ends of their intervals are averaged too, and more cases do not narrow the interval.
    speedup: Interval
    faster: int  # cases in which the first is clearly faster
    slower: int
    paired: int  # cases in which the two took turns
    has_interval: bool  # false if a published value came without its runs

    @property
    def is_clear(self) -> bool:
        """Whether the first is faster, beyond the interval."""
        return bool(self.speedup.low > 1)


class Duels:
    """The duels between all contenders. `names` has the contender of each row that `pairs` was made from."""

    def __init__(self, names: pd.Series, pairs: pd.DataFrame) -> None:
        codes, distinct = pd.factorize(names, sort=True)
        self.names = [str(name) for name in distinct]
        self._codes = {name: code for code, name in enumerate(self.names)}
        pairs, count = both_ways(pairs), len(self.names)
        # A pair's ratio is its first row's time over its second's, which is the second's speed-up.
        cells = codes[pairs["second"]] * count + codes[pairs["first"]]

        def total(values: object = None) -> np.ndarray:
            weights = None if values is None else np.asarray(values, float)
            return np.bincount(cells, weights, count * count).reshape(count, count)

        # Each is a matrix, with a row for the first contender and a column for the second.
        self.cases = total()
        shared = np.where(self.cases, self.cases, np.nan)
        self.speedup = Interval(*(np.exp(total(np.log(pairs[end])) / shared) for end in ["ratio", "low", "high"]))
        self._faster, self._paired = total(pairs["low"] > 1), total(pairs["paired"])
        self._with_interval, self._ahead = total(pairs["has_interval"]), total(pairs["ratio"] > 1)

    def between(self, first: str, second: str) -> Duel | None:
        """None if they share no case."""
        cell = self._codes[first], self._codes[second]
        if not (cases := int(self.cases[cell])):
            return None
        return Duel(
            first,
            second,
            cases,
            Interval(*(float(end[cell]) for end in self.speedup)),
            faster=int(self._faster[cell]),
            slower=int(self._faster[cell[::-1]]),
            paired=int(self._paired[cell]),
            has_interval=bool(self._with_interval[cell] == cases),
        )

    def ranked(self) -> list[str]:
        """Each is the contender with the fewest faster rivals among those left. Those with no duel come last.

        Of several such, it is the one with the highest geometric mean speed-up over its rivals, and then by name.
        """
        is_faster, rivals = self.speedup.middle > 1, (self.cases > 0).sum(axis=1)
        margins = (np.nansum(np.log(self.speedup.middle), axis=1) / rivals.clip(1)).round(9)
        faster_rivals, order = is_faster.sum(axis=0) + np.where(rivals, 0.0, len(self.names)), []
        for _ in self.names:
            order.append(best := int(np.lexsort([-margins, faster_rivals])[0]))
            faster_rivals -= is_faster[best]
            faster_rivals[best] = np.inf
        return [self.names[code] for code in order]

    def unbeaten(self) -> set[str]:
        """Those that have a duel and lose none: clearly, by a wide margin, or in each of several cases."""
        beats = (
            (self.speedup.low > 1) | (self.speedup.middle > CLOSE) | ((self._ahead == self.cases) & (self.cases > 1))
        )
        is_unbeaten = self.cases.any(axis=1) & ~beats.any(axis=0)
        return {name for name, is_so in zip(self.names, is_unbeaten, strict=True) if is_so}


def duel_of(first: pd.DataFrame, second: pd.DataFrame, names: tuple[str, str] = ("first", "second")) -> Duel | None:
    """The duel of any two sets of rows of the history, each with one row for a case."""
    rows = with_costs(pd.concat([first.assign(side=names[0]), second.assign(side=names[1])], ignore_index=True))
    rows = rows[(rows["status"] == "ok") & (rows["cost"] > 0)]
    return Duels(rows["side"], case_pairs(rows, ["case_id"])).between(*names) if rows["side"].nunique() == 2 else None
