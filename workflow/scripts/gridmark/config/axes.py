"""The values that a suite gives a parameter: one, a list, a sweep, or one of the suite's settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from gridmark.base.errors import InputError, unknown
from gridmark.base.spelling import plain
from gridmark.config.documents import Document, Route
from gridmark.config.parameters import MAPPING_READERS, readers
from gridmark.config.settings import Configuration
from gridmark.config.values import Reader, read_size
from gridmark.workloads import Case

# The values of each parameter. The cases are their Cartesian product.
Axes = dict[str, list[Any]]
SWEEP = ["from", "divide_by", "down_to"]


@dataclass(frozen=True)
class AxisReader:
    suite: Document
    settings: Mapping[str, Any]  # the suite's defaults, which the configuration may override
    config: Configuration

    def axes(self, route: Route, workload: type[Case], given: Mapping[str, Any]) -> Axes:
        read, axes = readers(workload), {}
        for key, value in given.items():
            if (name := plain(key)) not in read:
                raise self.suite.error([*route, str(key)], unknown("key", key, read, workload.aliases))
            if name in axes:
                raise self.suite.error([*route, key], f"{name!r} is given twice")
            if isinstance(value, dict) and read[name] is read_size:
                axes[name] = self._sweep([*route, key], value)
            elif isinstance(value, dict) and name in MAPPING_READERS:
                # Lists inside a mapping multiply too.
                lists = [listed(self.resolved([*route, key, entry], value[entry])) for entry in value]
                mappings = [dict(zip(value, combination, strict=True)) for combination in product(*lists)]
                axes[name] = self._values([*route, key], read[name], mappings)
            else:
                axes[name] = self._values([*route, key], read[name], value)
        return axes

    def resolved(self, route: Route, given: Any) -> Any:
        """Replace `$name` by that setting's value. If its default is a list, `a,b` is split into one."""
        if (name := setting_in(given)) is None:
            return given
        if name not in self.settings:
            raise self.suite.error(route, unknown("setting", name, self.settings))
        value = self.config.others.get(name, self.settings[name])
        return value.split(",") if isinstance(value, str) and isinstance(self.settings[name], list) else value

    def _values(self, route: Route, read: Reader, given: Any) -> list[Any]:
        try:
            values = list(dict.fromkeys(map(read, listed(self.resolved(route, given)))))
        except ValueError as error:
            raise self.error(route, given, str(error)) from error
        if not values:
            raise self.error(route, given, "the list is empty")
        return values

    def _sweep(self, route: Route, given: dict[str, Any]) -> list[int]:
        if given.keys() != set(SWEEP):
            raise self.suite.error(route, "a sweep looks like {from: 2048, divide_by: 4, down_to: 32}")
        numbers = []
        for key in SWEEP:
            number, *others = self._values([*route, key], read_size, given[key])
            if others:
                raise self.error([*route, key], given[key], "expected one number, not a list")
            numbers.append(number)
        size, step, smallest = numbers
        if step == 1:
            raise self.error([*route, "divide_by"], given["divide_by"], "a sweep divides by 2 or more, not 1")
        if size < smallest:
            key = "down_to" if self._is_overridden(given["down_to"]) else "from"
            raise self.error([*route, key], given[key], f"the sweep starts at {size}, below its end of {smallest}")
        sizes = (size // step**power for power in range(size.bit_length()))
        return [value for value in sizes if value >= smallest]

    def _is_overridden(self, given: Any) -> bool:
        return setting_in(given) in self.config.others

    def error(self, route: Route, given: Any, problem: str) -> InputError:
        """An error at the place where the value was written: in the benchmark, the settings or the configuration."""
        if (name := setting_in(given)) is None:
            return self.suite.error(route, problem)
        if self._is_overridden(given):
            return self.config.error([name], problem)
        return self.suite.error(["settings", name], problem)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def setting_in(value: Any) -> str | None:
    return value[1:] if isinstance(value, str) and value.startswith("$") else None
