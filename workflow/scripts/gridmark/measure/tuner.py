"""One search: a step at a time, keep the quickest setting that is right."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from time import monotonic

from gridmark.adapter import Search, Tuning
from gridmark.base.errors import InputError, say
from gridmark.base.numbers import duration
from gridmark.measure.race import Runner, race
from gridmark.plan.builds import Build

# The share of a search's time that is kept for measuring its result afresh.
CONFIRMING = 0.2

Setting = dict[str, int]


@dataclass
class Searcher:
    build: Build
    timeout: float
    end: float  # of all the searches
    tried: int = 0
    rejected: int = 0

    def improve(self, tuning: Tuning, search: Search, seconds: float) -> tuple[Tuning, float] | None:
        """A better tuning and its speed-up. That comes from a race of its own: the best of many has also been lucky."""
        held = tuning.get(search.section, {})
        if not (changes := self._descend(tuning, search, monotonic() + (1 - CONFIRMING) * seconds)):
            return None
        _, found = self._race(tuning, search, [held, held | changes], self.end)
        if not (found.ratio and found.ratio.middle < 1) or found.failure:
            self._say(f"{_spelled(changes)} was not confirmed")
            return None
        return tuning | {search.section: held | changes}, 1 / found.ratio.middle

    def _descend(self, tuning: Tuning, search: Search, end: float) -> Setting:
        """Goes round the steps until none brings a gain."""
        held, idle_steps = tuning.get(search.section, {}), 0
        changes: Setting = {}
        for step in cycle(search.steps):
            if idle_steps >= len(search.steps) or monotonic() > end:
                break
            current = search.start | held | changes
            rivals = [each for each in step if not each.items() <= current.items()]
            idle_steps += 1
            if not rivals:
                continue
            self._say(f"trying {'; '.join(map(_spelled, rivals))}")
            _, *runners = self._race(tuning, search, [held | changes | each for each in [{}, *rivals]], end)
            if best := self._best(rivals, runners):
                changes, idle_steps = changes | best, 1
        return changes

    def _best(self, rivals: Sequence[Setting], runners: Sequence[Runner]) -> Setting | None:
        winners = []
        for setting, runner in zip(rivals, runners, strict=True):
            self.tried += bool(runner.rounds or runner.failure)
            if failure := runner.failure:
                self.rejected += 1
                self._say(f"rejected {_spelled(setting)}: {failure.status}, {failure.reason.splitlines()[0][:120]}")
            elif runner.wins and runner.ratio:
                winners.append((runner.ratio.middle, setting))
        if not winners:
            return None
        ratio, best = min(winners, key=lambda each: each[0])
        self._say(f"{_spelled(best)} is {1 / ratio:.2f}× as fast")
        return best

    def _race(self, tuning: Tuning, search: Search, settings: Sequence[Setting], end: float) -> list[Runner]:
        tunings = [tuning | {search.section: each} for each in settings]
        runners = race(self.build, search.cases, tunings, self.timeout, end)
        if failure := runners[0].failure:
            name = self.build.library.name
            raise InputError(f"{name} cannot be tuned, since it fails as it is: {failure.status}, {failure.reason}")
        return runners

    def _say(self, text: str) -> None:
        place = f"{self.build.library.name} on {self.build.device.name}"
        say(f"{place}, {duration(self.end - monotonic())} left: {text}")


def _spelled(setting: Setting) -> str:
    return " ".join(f"{name}={value}" for name, value in setting.items())
