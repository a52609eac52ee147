"""A result as someone else has published it, and its row in the store."""

import json
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from gridmark.base.digests import digest
from gridmark.base.privacy import shareable
from gridmark.base.units import SECONDS
from gridmark.config.values import can_read, read_number
from gridmark.store.schema import EXTERNAL, Row
from gridmark.store.systems import system_name
from gridmark.workloads import Case

# A result with no date counts as older than all others.
UNDATED = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Machine:
    name: str
    facts: Mapping[str, str] = field(default_factory=dict)
    identity: str = ""  # what tells it from another of the same name; it is never stored


@dataclass(frozen=True)
class Test:
    """Work that is none of gridmark's cases."""

    name: str
    identity: str = ""  # what tells it from another test of the same name


class LeftOut(NamedTuple):
    """Something in a file that is no result. The import counts these, so that nothing is dropped in silence."""

    noun: str
    why: str


@dataclass(frozen=True, kw_only=True)
class Published:
    machine: Machine
    library: str
    version: str | None = None
    work: Case | Test
    date: datetime
    unit: str
    better: Literal["lower", "higher"] = "lower"
    value: float | None = None
    runs: Sequence[float] = ()
    seconds_per_unit: float | None = None  # where the unit alone does not tell
    failure: tuple[str, str] = ("crashed", "its source gives no value")  # the status and reason, without a value

    def row(self, tool: str, file: str) -> Row:
        """The id comes from what was measured, so that the file's name and date make no difference."""
        name = unicodedata.normalize("NFC", self.machine.name)
        system, work = system_name(name, [name, self.machine.identity]), self.work
        if isinstance(work, Test):
            case_id, flops = f"{EXTERNAL} {digest(work.name, work.identity, self.unit, self.better)}", 0
            record = {"workload": EXTERNAL, "test": shareable(work.name)}
        else:
            case_id, flops, record = work.id, work.flops, work.record
        place = digest("imported", system, self.library, self.version, case_id)
        seconds = self.seconds_per_unit or SECONDS.get(self.unit.casefold())
        status, reason = self.failure if self.value is None else ("ok", None)
        row_id = digest(place, self.value, list(self.runs), status, reason)
        return Row(
            id=row_id,
            key=row_id,  # so that no other run hides it, even in a merged store
            measured_at=self.date if self.date.tzinfo else self.date.replace(tzinfo=UTC),
            system=system,
            device=self.machine.name,
            hardware=self.machine.name,
            threads=0,
            library=self.library,
            version=self.version,
            provenance=json.dumps(shareable({"hardware": dict(self.machine.facts), "options": {}})),
            case_id=case_id,
            parameters=json.dumps(record),
            flops=float(flops),
            status=status,
            reason=shareable(reason),
            call_s=self.value * seconds if self.value and seconds and self.better == "lower" else None,
            source=f"{tool}: {file}",
            value=self.value,
            unit=self.unit,
            better=self.better,
            runs=list(self.runs),
        )


def with_repeats_joined(results: Iterable[Published]) -> Iterator[Published]:
    """If a file has the same work twice, the first value stands, and all the values become its runs."""
    repeats: dict[object, list[Published]] = {}
    for result in results:
        machine = result.machine.name, result.machine.identity
        place = machine, result.library, result.version, result.work, result.unit, result.better
        repeats.setdefault(place, []).append(result)
    for same in repeats.values():
        valued = [result for result in same if result.value is not None]
        runs = [run for result in valued for run in result.runs or [result.value or 0] if run]
        yield same[0] if len(same) == 1 else replace((valued or same)[0], runs=runs)


def number(value: object) -> float:
    """Read a measured value, which must be finite and not negative."""
    if not can_read(read_number, value) or (found := read_number(value)) < 0:
        raise ValueError(f"expected a measured value, not {value!r}")
    return found


def date_of(text: object) -> datetime:
    """UNDATED for what is no date, or has two readings, as 01/02/18 has."""
    with suppress(ValueError):
        return datetime.fromisoformat(str(text).strip().replace("/", "-"))
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):  # that it had to swap the day and the month
        one, other = (pd.to_datetime(str(text), dayfirst=first, errors="coerce") for first in (True, False))
    return one.to_pydatetime() if isinstance(one, pd.Timestamp) and one == other else UNDATED
