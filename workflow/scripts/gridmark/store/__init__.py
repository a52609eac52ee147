"""The store: every measurement ever made, in Parquet files that are never changed or removed."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gridmark.base.errors import say
from gridmark.store.files import NAME, files_in, open_file, store_in, write_file
from gridmark.store.schema import Row, in_current_format, table_of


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


class Address(NamedTuple):
    """Where the result of a planned case is, or will be. The first four fields are its row in a summary."""

    system: str
    threads: int
    library: str
    case_id: str
    device: str  # the name that this run has for the system
    key: str


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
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
            for entry in _entries(path):
                self._file_by_id[entry.id] = path
                self.newest[entry.key] = max(entry, self.newest.get(entry.key, entry), key=age)

    def append(self, rows: Iterable[Row]) -> None:
        self.append_table(table_of(rows))

    def append_table(self, table: pa.Table) -> None:
        if len(table):
            write_file(self.folder, table)

    def read(self, entries: Iterable[Entry]) -> pa.Table:
        """The whole rows of these entries."""
        ids: dict[Path, set[str]] = {}
        for entry in entries:
            ids.setdefault(self._file_by_id[entry.id], set()).add(entry.id)
        return in_current_format(rows_with(pq.ParquetFile(path).read(), ids[path]) for path in sorted(ids))


def age(entry: Entry) -> tuple[int, str]:
    """A sort key that puts the newest entry last."""
    return entry.measured_at, entry.id


def rows_with(table: pa.Table, ids: Collection[str]) -> pa.Table:
    """The first row with each of these ids."""
    first = {row_id: at for at, row_id in reversed(list(enumerate(table["id"].to_pylist()))) if row_id in ids}
    return table if len(first) == len(table) else table.take(pa.array(sorted(first.values()), pa.int64()))


def rows_in(path: Path) -> pa.Table:
    """Every row of one file, or of the store in a folder. Here a damaged file is an error."""
    paths = files_in(store_in(path)) if path.is_dir() else [path]
    return in_current_format(open_file(file).read() for file in paths)


def _entries(path: Path) -> list[Entry]:
    # A renamed file has no checksum in its name, so we check it by reading all of its columns.
    names = Entry._fields if NAME.fullmatch(path.name) else None
    try:
        table = open_file(path).read(names, use_threads=False).select(Entry._fields)
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        say(f"skipping damaged {path} ({str(error).splitlines()[0][:120]}); its cases count as new")
        return []
    # `cast` would import pyarrow.compute, which takes 5% of a run that has nothing to do.
    columns = [table["measured_at"].combine_chunks().view(pa.int64()), *table.columns[1:]]
    return list(map(Entry, *(column.to_pylist() for column in columns)))
