"""The store: every measurement ever made, in Parquet files that are never changed or removed."""

import os
import sys
import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gridmark.errors import InputError

FORMAT = 1
FORMAT_KEY = b"gridmark_format"

VISIT = pa.struct(
    {
        "samples_s": pa.list_(pa.float64()),
        "calls": pa.int64(),
        **dict.fromkeys(
            ["prepare_s", "first_call_s", "upload_s", "download_s", "elapsed_s", "error", "busy_cpus", "load"],
            pa.float64(),
        ),
    }
)
SCHEMA = pa.schema(
    {
        **dict.fromkeys(["id", "key", "system", "device", "hardware", "library"], pa.string()),
        **dict.fromkeys(["version", "build", "kernel", "driver"], pa.string()),
        **dict.fromkeys(["case_id", "parameters", "status", "reason", "stopped", "provenance"], pa.string()),
        "threads": pa.int32(),
        "measured_at": pa.timestamp("us", tz="UTC"),
        **dict.fromkeys(["flops", "error", "call_s", "precision", "budget_s"], pa.float64()),
        "visits": pa.list_(VISIT),
    },
    metadata={FORMAT_KEY: str(FORMAT)},
)


class Entry(NamedTuple):
    """The little of a measurement that planning needs."""

    measured_at: int  # microseconds; first, so that entries sort by age
    id: str
    key: str
    system: str
    device: str
    threads: int
    library: str
    case_id: str
    status: str
    stopped: str | None
    precision: float
    budget_s: float
    flops: float
    call_s: float | None


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.newest: dict[str, Entry] = {}  # by key
        self._files: dict[str, Path] = {}  # by id
        self._seen: set[Path] = set()
        self.refresh()

    def refresh(self) -> None:
        """Take in the files that have appeared since the last look."""
        for path in sorted(set(self.folder.rglob("[!.]*.parquet")) - self._seen):
            self._seen.add(path)
            for entry in _entries(path):
                self._files[entry.id] = path
                self.newest[entry.key] = max(entry, self.newest.get(entry.key, entry), key=age)

    def append(self, rows: Sequence[dict[str, Any]]) -> None:
        """A reader sees the whole file or none of it. Names never collide, so copying one store into another merges them."""
        folder = self.folder / rows[0]["system"]
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:12]}.parquet"
        draft = path.with_name(f".{path.name}")
        try:
            with draft.open("wb") as file:
                table = pa.Table.from_pylist(list(rows), SCHEMA)
                pq.write_table(table, file, compression="zstd", write_page_checksum=True)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def read(self, entries: Iterable[Entry]) -> pa.Table:
        """These measurements, whole."""
        ids: dict[Path, set[str]] = {}
        for entry in entries:
            ids.setdefault(self._files[entry.id], set()).add(entry.id)
        tables = [SCHEMA.empty_table()]
        for path in sorted(ids):
            table = pq.ParquetFile(path).read()
            tables.append(table.filter([each in ids[path] for each in table["id"].to_pylist()]).cast(SCHEMA))
        return pa.concat_tables(tables)


def age(entry: Entry) -> tuple[int, str]:
    return entry.measured_at, entry.id


def _entries(path: Path) -> list[Entry]:
    try:
        file = pq.ParquetFile(path, page_checksum_verification=True)
        version = int((file.schema_arrow.metadata or {})[FORMAT_KEY])
        if version > FORMAT:
            raise InputError(f"{path}: written in format {version} by a later gridmark; upgrade to read it")
        # All columns are read, or damage to the samples would pass here and stop the summary.
        table = file.read(use_threads=False)
    except (OSError, pa.ArrowException, KeyError) as error:
        cause = "no gridmark format version" if isinstance(error, KeyError) else str(error).splitlines()[0]
        print(f"gridmark: skipping damaged {path} ({cause}); its cases count as new", file=sys.stderr)
        return []
    columns = [table["measured_at"].cast(pa.int64()), *(table[name] for name in Entry._fields[1:])]
    return list(map(Entry, *(column.to_pylist() for column in columns)))
