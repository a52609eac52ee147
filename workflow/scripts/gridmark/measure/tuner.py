"""The tuner's search: vary one parameter at a time, and keep the fastest setting that gives right results."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from time import monotonic

from gridmark.adapter import Search, Tuning
from gridmark.base.errors import InputError, say
from gridmark.base.numbers import duration
from gridmark.measure.race import Trial, race
from gridmark.plan.builds import Build

# The share of a search's time that is kept for measuring its result afresh.
CONFIRMING = 0.2

type Setting = dict[str, int]


@dataclass
class Tuner:
    build: Build
    timeout: float
    end: float  # of all the searches
    tried: int = 0
    rejected: int = 0

    def improve(self, tuning: Tuning, search: Search, seconds: float) -> tuple[Tuning, float] | None:
        """Return a better tuning and its speed-up, measured once more, since the best of many has also been lucky."""
        saved = tuning.get(search.section, {})
        if not (changes := self._descend(tuning, search, monotonic() + (1 - CONFIRMING) * seconds)):
            return None
        _, found = self._race(tuning, search, [saved, saved | changes], self.end)
        if not (found.ratio and found.ratio.middle < 1) or found.failure:
            self._say(f"{_spelled(changes)} was not confirmed")
            return None
        return tuning | {search.section: saved | changes}, 1 / found.ratio.middle

    def _descend(self, tuning: Tuning, search: Search, end: float) -> Setting:
        """Cycle through the steps until none brings a gain, and return the parameters that changed."""
        saved, idle_steps = tuning.get(search.section, {}), 0
        changes: Setting = {}
        for step in cycle(search.steps):
            if idle_steps >= len(search.steps) or monotonic() > end:
                break
            current = search.start | saved | changes
            candidates = [setting for setting in step if not setting.items() <= current.items()]
            idle_steps += 1
            if not candidates:
                continue
            self._say(f"trying {'; '.join(map(_spelled, candidates))}")
            _, *trials = self._race(tuning, search, [saved | changes | setting for setting in [{}, *candidates]], end)
            if best := self._best(candidates, trials):
                changes, idle_steps = changes | best, 1
        return changes

    def _best(self, candidates: Sequence[Setting], trials: Sequence[Trial]) -> Setting | None:
        winners = []
        for setting, trial in zip(candidates, trials, strict=True):
            self.tried += bool(trial.rounds or trial.failure)
            if failure := trial.failure:
                self.rejected += 1
                self._say(f"rejected {_spelled(setting)}: {failure.status}, {failure.reason.splitlines()[0][:120]}")
            elif trial.wins and trial.ratio:
                winners.append((trial.ratio.middle, setting))
        if not winners:
            return None
        ratio, best = min(winners, key=lambda winner: winner[0])
        self._say(f"{_spelled(best)} is {1 / ratio:.2f}× as fast")
        return best

    def _race(self, tuning: Tuning, search: Search, settings: Sequence[Setting], end: float) -> list[Trial]:
        tunings = [tuning | {search.section: setting} for setting in settings]
        trials = race(self.build, search.cases, tunings, self.timeout, end)
        if failure := trials[0].failure:
            name = self.build.library.name
            raise InputError(f"{name} cannot be tuned, since it fails as it is: {failure.status}, {failure.reason}")
        return trials

    def _say(self, text: str) -> None:
        place = f"{self.build.library.name} on {self.build.device.name}"
        say(f"{place}, {duration(self.end - monotonic())} left: {text}")


def _spelled(setting: Setting) -> str:
    return " ".join(f"{name}={value}" for name, value in setting.items())
