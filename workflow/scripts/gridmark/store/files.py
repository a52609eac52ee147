"""The store's files: where they are, and writing and opening one with its checksum."""

import hashlib
import re
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gridmark.base.errors import InputError
from gridmark.base.files import write_whole
from gridmark.store.schema import FORMAT, FORMAT_KEY

NAME = re.compile(r"\d{8}-\d{6}-([0-9a-f]{16})\.parquet")


def store_in(folder: Path, must_exist: bool = True) -> Path:
    """Find the store, given the store itself, a results folder, or the folder that holds one."""
    candidates = [folder / "results/store", folder if folder.name == "store" else folder / "store"]
    if (found := next(filter(Path.is_dir, candidates), None)) is None and must_exist:
        raise InputError(f"{folder} is not a results folder: it has no store/")
    return found or candidates[-1]


def files_in(store: Path) -> list[Path]:
    """Raises OSError for a folder that cannot be listed, which `rglob` would pass over in silence."""

    def refuse(error: OSError) -> None:
        raise error

    walk = store.walk(on_error=refuse, follow_symlinks=True) if store.exists() else []
    return sorted(folder / name for folder, _, names in walk for name in names if fnmatch(name, "[!.]*.parquet"))


def write_file(store: Path, table: pa.Table) -> None:
    """A reader sees the whole file or none. Names never collide, so copying one store into another merges them."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
    content = sink.getvalue().to_pybytes()
    system = re.sub(r"[^a-z0-9-]", "", table["system"][0].as_py())  # it may come from someone else's store
    write_whole(
        store / system / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{_checksum(content)}.parquet", content, durable=True
    )


def open_file(path: Path) -> pq.ParquetFile:
    """Raises ValueError for a damaged file, and InputError for one in a later format."""
    content, named = path.read_bytes(), NAME.fullmatch(path.name)
    if named and named[1] != _checksum(content):
        raise ValueError("it does not match the checksum in its name")
    file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
    if (version := int((file.metadata.metadata or {}).get(FORMAT_KEY, 0))) > FORMAT:
        raise InputError(f"{path}: written in format {version} by a later gridmark; upgrade to read it")
    if not version:
        raise ValueError("it has no gridmark format version")
    return file


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
