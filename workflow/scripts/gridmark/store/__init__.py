"""The store: every measurement ever made, in Parquet files that are never changed or removed."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gridmark.base.errors import InputError, say
from gridmark.store.cleaning import cleaned
from gridmark.store.files import NAME, files_in, open_file, store_in, write_file
from gridmark.store.schema import Row, checked, in_current_format, table_of


class Entry(NamedTuple):
    """The few columns of a row that planning needs. Entries sort by age."""

    measured_at: int  # microseconds
    id: str
    key: str
    system: str
    device: str
    threads: int
    library: str
    case_id: str
    status: str
    stopped: str | None
    disturbed: bool
    precision: float
    budget_s: float
    flops: float
    call_s: float | None
    reason: str | None = None
    timeout_s: float | None = None
    reads: str | None = None


class Address(NamedTuple):
    """Where the result of a planned case is, or will be. The first four fields are its row in a summary."""

    system: str
    threads: int
    library: str
    case_id: str
    device: str  # the name that this run has for the system
    key: str


class Store:
    """A damaged file is reported and skipped, so that a run can measure its cases again.

    A verdict or a copy would be wrong without that file's rows. So with `whole`, it is an InputError.
    """

    def __init__(self, folder: Path, whole: bool = False) -> None:
        self.folder, self._is_whole = folder, whole
        self.newest: dict[str, Entry] = {}  # by key
        self._file_by_id: dict[str, Path] = {}
        self._seen: set[Path] = set()
        self.refresh()

    def __contains__(self, row_id: str) -> bool:
        return row_id in self._file_by_id

    def refresh(self) -> None:
        """Take in the files that have appeared since the last look."""
        for path in sorted(set(files_in(self.folder)) - self._seen):
            self._seen.add(path)
            for entry in self._entries_in(path):
                self._file_by_id[entry.id] = path
                self.newest[entry.key] = max(entry, self.newest.get(entry.key, entry), key=age)

    def append(self, rows: Iterable[Row]) -> None:
        self.append_table(table_of(rows))

    def append_table(self, table: pa.Table) -> None:
        systems, table = table["system"].to_pylist(), cleaned(table)
        for system in dict.fromkeys(systems):
            is_of_system = [other == system for other in systems]
            write_file(self.folder, table if all(is_of_system) else table.filter(is_of_system))

    def read(self, entries: Iterable[Entry]) -> pa.Table:
        """The whole rows of these entries."""
        ids: dict[Path, set[str]] = {}
        for entry in entries:
            ids.setdefault(self._file_by_id[entry.id], set()).add(entry.id)
        return in_current_format(rows_with(pq.ParquetFile(path).read(), ids[path]) for path in sorted(ids))

    def _entries_in(self, path: Path) -> list[Entry]:
        try:
            return _entries(path)
        except (OSError, ValueError, KeyError, pa.ArrowException) as error:
            cause = str(error).splitlines()[0][:120]
            if self._is_whole:
                advice = "Restore it from a copy, or delete it and measure its cases again"
                raise InputError(f"{path} is damaged ({cause}), so results are missing. {advice}") from error
            say(f"skipping damaged {path} ({cause}); its results are missing until they are measured again")
            return []


def age(entry: Entry) -> tuple[int, str]:
    """A sort key that puts the newest entry last."""
    return entry.measured_at, entry.id


def rows_with(table: pa.Table, ids: Collection[str]) -> pa.Table:
    """The first row with each of these ids."""
    first = {row_id: at for at, row_id in reversed(list(enumerate(table["id"].to_pylist()))) if row_id in ids}
    return table if len(first) == len(table) else table.take(pa.array(sorted(first.values()), pa.int64()))


def rows_in(path: Path) -> pa.Table:
    """Every row of one file, or of the store in a folder. Here a damaged file is an error."""
    tables = []
    for file in files_in(store_in(path)) if path.is_dir() else [path]:
        try:
            tables.append(checked(in_current_format([open_file(file).read()])))
        except (ValueError, pa.ArrowException) as error:
            raise ValueError(f"{file.name} is no store file, or is damaged ({error})") from error
    return in_current_format(tables)


def _entries(path: Path) -> list[Entry]:
    file = open_file(path)
    present = set(file.schema_arrow.names)
    names = [name for name in Entry._fields if name in present or name not in Entry._field_defaults]
    # A renamed file has no checksum in its name, so we check it by reading all of its columns.
    table = file.read(names if NAME.fullmatch(path.name) else None, use_threads=False).select(names)
    # `cast` would import pyarrow.compute, which takes 5% of a run that has nothing to do.
    table = table.set_column(0, "measured_at", table["measured_at"].combine_chunks().view(pa.int64()))
    absent = [None] * len(table)
    return list(map(Entry, *(table[name].to_pylist() if name in names else absent for name in Entry._fields)))
