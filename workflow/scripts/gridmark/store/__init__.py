"""The store: every measurement ever made, in Parquet files that are never changed or removed."""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gridmark.base.errors import InputError, say
from gridmark.base.files import write_whole

FORMAT = 2
FORMAT_KEY = b"gridmark_format"
FILES = "[!.]*.parquet"
NAME = re.compile(r"\d{8}-\d{6}-([0-9a-f]{16})\.parquet")
# The workload of an imported result that is none of gridmark's cases.
EXTERNAL = "external"

VISIT = pa.struct(
    {
        "samples_s": pa.list_(pa.float64()),
        "latencies_s": pa.list_(pa.float32()),
        **dict.fromkeys(["calls", "repeats", "peak_memory_bytes"], pa.int64()),
        **dict.fromkeys(["prepare_s", "first_call_s", "upload_s", "download_s", "settled_s"], pa.float64()),
        **dict.fromkeys(["overhead_s", "elapsed_s", "energy_j", "error", "busy_cpus", "load"], pa.float64()),
        "disturbed": pa.bool_(),
        # Since format 2.
        **dict.fromkeys(
            ["gpu_clock_mhz", "gpu_memory_clock_mhz", "gpu_temperature_c", "gpu_other_processes"], pa.int32()
        ),
        "gpu_throttled": pa.bool_(),
    }
)
SCHEMA = pa.schema(
    {
        **dict.fromkeys(["id", "key", "system", "device", "hardware", "library"], pa.string()),
        **dict.fromkeys(["version", "build", "kernel", "driver"], pa.string()),
        **dict.fromkeys(["case_id", "parameters", "status", "reason", "stopped", "provenance"], pa.string()),
        "threads": pa.int32(),
        "disturbed": pa.bool_(),
        "measured_at": pa.timestamp("us", tz="UTC"),
        **dict.fromkeys(["flops", "error", "call_s", "precision", "budget_s"], pa.float64()),
        "visits": pa.list_(VISIT),
        # Since format 2, and only for a result that someone else has published.
        **dict.fromkeys(["source", "unit", "better"], pa.string()),
        "value": pa.float64(),
        "runs": pa.list_(pa.float64()),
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
    disturbed: bool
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

    def __contains__(self, measurement_id: str) -> bool:
        return measurement_id in self._files

    def refresh(self) -> None:
        """Take in the files that have appeared since the last look."""
        for path in sorted(set(self.folder.rglob(FILES)) - self._seen):
            self._seen.add(path)
            for entry in _entries(path):
                self._files[entry.id] = path
                self.newest[entry.key] = max(entry, self.newest.get(entry.key, entry), key=age)

    def append(self, rows: Sequence[dict[str, Any]]) -> None:
        self.append_table(table_of(rows))

    def append_table(self, table: pa.Table) -> None:
        """A reader sees the whole file or none. Names never collide, so copying a store into another merges them."""
        if not len(table):
            return
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
        content = sink.getvalue().to_pybytes()
        system = re.sub(r"[^a-z0-9-]", "", table["system"][0].as_py())  # which may come from someone else's store
        path = self.folder / system / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{_checksum(content)}.parquet"
        write_whole(path, content)

    def read(self, entries: Iterable[Entry]) -> pa.Table:
        """These measurements, whole."""
        ids: dict[Path, set[str]] = {}
        for entry in entries:
            ids.setdefault(self._files[entry.id], set()).add(entry.id)
        return _joined(rows_with(pq.ParquetFile(path).read(), ids[path]) for path in sorted(ids))


def table_of(rows: Sequence[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(list(rows), SCHEMA)


def rows_with(table: pa.Table, ids: Collection[str]) -> pa.Table:
    """The first row with each of these ids."""
    places = {name: place for place, name in reversed(list(enumerate(table["id"].to_pylist()))) if name in ids}
    return table if len(places) == len(table) else table.take(pa.array(sorted(places.values()), pa.int64()))


def store_in(folder: Path, must_exist: bool = True) -> Path:
    """Given a store, a results folder, or the folder that holds one."""
    places = [folder / "results/store", folder / "store", *[folder] * (folder.name == "store")]
    if (found := next(filter(Path.is_dir, places), None)) is None and must_exist:
        raise InputError(f"{folder} is not a results folder: it has no store/")
    return found or places[-1]


def rows_in(path: Path) -> pa.Table:
    """All that a store's file holds, or the store in a folder. A damaged file is an error."""
    files = sorted(store_in(path).rglob(FILES)) if path.is_dir() else [path]
    return _joined(_opened(each).read() for each in files).select(SCHEMA.names).cast(SCHEMA)


def age(entry: Entry) -> tuple[int, str]:
    return entry.measured_at, entry.id


def _joined(tables: Iterable[pa.Table]) -> pa.Table:
    """Fills in what an earlier format lacks."""
    return pa.concat_tables([SCHEMA.empty_table(), *tables], promote_options="permissive")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _entries(path: Path) -> list[Entry]:
    try:
        table = _verified_entries(path)
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        cause = str(error).splitlines()[0][:120]
        say(f"skipping damaged {path} ({cause}); its cases count as new")
        return []
    columns = [table["measured_at"].cast(pa.int64()), *(table[name] for name in Entry._fields[1:])]
    return list(map(Entry, *(column.to_pylist() for column in columns)))


def _verified_entries(path: Path) -> pa.Table:
    # A file that has been renamed is checked by reading all of it.
    columns = Entry._fields if NAME.fullmatch(path.name) else None
    return _opened(path).read(columns, use_threads=False).select(Entry._fields)


def _opened(path: Path) -> pq.ParquetFile:
    content, named = path.read_bytes(), NAME.fullmatch(path.name)
    if named and named[1] != _checksum(content):
        raise ValueError(f"{path.name} does not match the checksum in its name")
    file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
    if (version := int((file.metadata.metadata or {}).get(FORMAT_KEY, 0))) > FORMAT:
        raise InputError(f"{path}: written in format {version} by a later gridmark; upgrade to read it")
    if not version:
        raise ValueError(f"{path.name} has no gridmark format version")
    return file
