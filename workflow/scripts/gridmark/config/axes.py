"""The values that a suite gives a parameter: one, a list, a sweep, another parameter, or a suite's setting."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any

from gridmark.base.errors import InputError, unknown
from gridmark.base.spelling import plain
from gridmark.config.documents import Document, Route
from gridmark.config.parameters import MAPPING_READERS, readers
from gridmark.config.settings import Configuration
from gridmark.config.values import Reader, check_commas, check_not_a_list, listed, read_size
from gridmark.workloads import Case, FileCase

# The values of each parameter. The cases are their Cartesian product.
Axes = Mapping[str, Sequence[Any]]
# The keys of each kind of sweep: its start, its step and its end.
SWEEPS = [("from", "multiply_by", "up_to"), ("from", "divide_by", "down_to"), ("from", "step", "up_to")]
LONGEST_SWEEP, MOST_MAPPINGS = 100_000, 20_000


@dataclass(frozen=True)
class Tie:
    """In place of a value, as in `n: m`: whatever value this other parameter has in the same case."""

    parameter: str


@dataclass
class AxisReader:
    suite: Document
    settings: Mapping[str, Any]  # the suite's defaults, which the configuration may override
    config: Configuration
    combinations: int = 0  # that lists inside mappings have made so far

    def axes(self, route: Route, workload: type[Case], given: Mapping[str, Any]) -> Axes:
        read = readers(workload)
        axes: dict[str, Sequence[Any]] = {}
        for key, value in given.items():
            if (name := plain(key)) not in read:
                raise self.suite.error([*route, str(key)], unknown("key", key, read, workload.aliases))
            if name in axes:
                raise self.suite.error([*route, key], f"{name!r} is given twice")
            if isinstance(value, dict) and (read[name] is read_size or issubclass(workload, FileCase)):
                axes[name] = self._sweep([*route, key], value)
            elif isinstance(value, dict) and name in MAPPING_READERS:
                # Lists inside a mapping multiply too.
                lists = [listed(self.resolved([*route, key, entry], value[entry])) for entry in value]
                self.combinations += prod(map(len, lists)) if any(len(values) > 1 for values in lists) else 0
                if self.combinations > MOST_MAPPINGS:
                    problem = f"lists make {self.combinations:,} combinations; the limit is {MOST_MAPPINGS:,} a suite"
                    raise self.suite.error([*route, key], problem)
                mappings = [dict(zip(value, combination, strict=True)) for combination in product(*lists)]
                axes[name] = self._values([*route, key], read[name], mappings)
            else:
                axes[name] = self._values([*route, key], partial(_value_or_tie, read[name], read), value)
        return axes

    def resolved(self, route: Route, given: Any) -> Any:
        """Replace `$name` by that setting's value. If its default is a list, `a,b` is split into one."""
        if (name := setting_in(given)) is None:
            return given
        if name not in self.settings:
            raise self.suite.error(route, unknown("setting", name, self.settings))
        value = self.config.others.get(name, self.settings[name])
        if not (isinstance(value, str) and isinstance(self.settings[name], list)):
            return value
        try:
            check_commas(value)
        except ValueError as error:
            raise self.error(route, given, str(error)) from error
        return [part.strip() for part in value.split(",")]

    def _values(self, route: Route, read: Reader, given: Any) -> list[Any]:
        try:
            for value in (written := listed(self.resolved(route, given))):
                check_not_a_list(value)
            values = list(dict.fromkeys(map(read, written)))
        except ValueError as error:
            raise self.error(route, given, str(error)) from error
        if not values:
            raise self.error(route, given, "the list is empty")
        return values

    def _sweep(self, route: Route, given: dict[str, Any]) -> Sequence[int]:
        keys = next((keys for keys in SWEEPS if given.keys() == set(keys)), None)
        if keys is None:
            forms = "{from: 64, multiply_by: 2, up_to: 4096} or {from: 64, step: 64, up_to: 512}"
            raise self.suite.error(route, f"a sweep looks like {{from: 2048, divide_by: 4, down_to: 32}}, {forms}")
        numbers = []
        for key in keys:
            number, *others = self._values([*route, key], read_size, given[key])
            if others:
                raise self.error([*route, key], given[key], "expected one number, not a list")
            numbers.append(number)
        (start, step, end), (_, step_key, end_key) = numbers, keys
        descends = step_key == "divide_by"
        if step == 1 and step_key != "step":
            problem = f"a sweep {'divides' if descends else 'multiplies'} by 2 or more, not 1"
            raise self.error([*route, step_key], given[step_key], problem)
        if start < end if descends else start > end:
            key = end_key if self._is_overridden(given[end_key]) else "from"
            problem = f"the sweep starts at {start}, {'below' if descends else 'above'} its end of {end}"
            raise self.error([*route, key], given[key], problem)
        if step_key == "step":
            if len(sizes := range(start, end + 1, step)) > LONGEST_SWEEP:
                raise self.suite.error(route, f"the sweep has {len(sizes):,} sizes; the limit is {LONGEST_SWEEP:,}")
            return sizes
        factors = [step**power for power in range(max(start, end).bit_length())]
        if descends:
            return [start // factor for factor in factors if start // factor >= end]
        return [start * factor for factor in factors if start * factor <= end]

    def _is_overridden(self, given: Any) -> bool:
        return setting_in(given) in self.config.others

    def error(self, route: Route, given: Any, problem: str) -> InputError:
        """An error at the place where the value was written: in the benchmark, the settings or the configuration."""
        if (name := setting_in(given)) is None:
            return self.suite.error(route, problem)
        if self._is_overridden(given):
            return self.config.error([name], problem)
        return self.suite.error(["settings", name], problem)


def with_ties_resolved(workload: type[Case], values: dict[str, Any]) -> dict[str, Any]:
    """One case's parameters, with each tie replaced by the value that it leads to. Raises ValueError if none."""
    resolved = {}
    for name, value in values.items():
        chain = [name]
        while isinstance(value, Tie):
            if value.parameter in chain:
                raise ValueError(f"{' = '.join([*chain, value.parameter])} goes in a circle; give one of them a value")
            if value.parameter not in values:
                raise ValueError(f"{chain[-1]} is to equal {value.parameter}, which is not set")
            chain.append(value.parameter)
            value = values[value.parameter]
        try:
            resolved[name] = readers(workload)[name](value) if len(chain) > 1 else value
        except ValueError as error:
            raise ValueError(f"{name} cannot equal {chain[-1]}: {error}") from error
    return resolved


def _value_or_tie(read: Reader, parameters: Collection[str], given: object) -> Any:
    """Text that is no value of this parameter, and is the name of another, ties the two."""
    try:
        return read(given)
    except ValueError:
        if isinstance(given, str) and plain(given) in parameters:
            return Tie(plain(given))
        raise


def setting_in(value: Any) -> str | None:
    return value[1:] if isinstance(value, str) and value.startswith("$") else None
