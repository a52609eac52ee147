"""When the cases of a group stop. What the precise ones leave of their budgets goes to those still undecided."""

from collections.abc import Sequence

from gridmark.measure.measurement import Measurement

# No case takes more than this many budgets, however much the others have left.
MOST_BUDGETS = 3


class SharedBudget:
    def __init__(self, group: Sequence[Measurement], companions: Sequence[Measurement]) -> None:
        """A companion is a stored baseline. It is timed only for as long as its rivals are."""
        self._spent = dict.fromkeys([*group, *companions], 0.0)  # in budgets
        self._companions = companions

    def stop_settled(self, visited: Measurement) -> list[Measurement]:
        """Call this after each visit. Returns the measurements that have finished with it."""
        self._spent[visited] = 1 if visited.failure else visited.budgets_spent
        is_left = sum(self._spent.values()) < len(self._spent)
        # One that has had this round's visit may have been waiting for it, or for the end of the shared budget.
        others = [other for other in self._spent if not other.is_finished and other.round_id == visited.round_id]
        others = [other for other in others if other is visited.baseline or (not is_left and other.budgets_spent >= 1)]
        candidates = list(dict.fromkeys([visited, *others]))
        for measurement in candidates:
            measurement.stop_if_settled(MOST_BUDGETS if is_left else 1)
        for companion in self._companions:
            if all(rival.failure or (rival.stopped and companion in candidates) for rival in companion.rivals):
                companion.stopped = "verdict"
        return [measurement for measurement in candidates if measurement.is_finished]
