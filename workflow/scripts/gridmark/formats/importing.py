"""`gridmark import`: each file is read whole, and then either adds what is new in it or adds nothing."""

import json
from collections.abc import Sequence
from pathlib import Path

from gridmark.base.errors import InputError, say
from gridmark.base.numbers import counted
from gridmark.formats import deepbench, gemm_optimization, google_benchmark, phoronix
from gridmark.store import Store, rows_in, rows_with
from gridmark.store.files import store_in
from gridmark.store.schema import Row, table_of

LARGEST_BYTES = 256 << 20
KNOWN = "a DeepBench spreadsheet, the JSON of gemm_optimization or Google Benchmark, a composite.xml, or a store"


def import_files(paths: Sequence[Path], results: Path) -> bool:
    """Return whether every file could be read."""
    store, failures = Store(store_in(results, must_exist=False)), 0
    for path in paths:
        try:
            rows = rows_in(path) if path.is_dir() or path.suffix == ".parquet" else table_of(_published(path))
            if not (ids := set(rows["id"].to_pylist())):
                raise ValueError("it holds no result")
        # Each parser raises its own errors, and a document of the wrong shape raises yet others.
        except Exception as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else getattr(error, "strerror", error)
            say(f"error: {path}: {cause}; nothing of it was added")
            failures += 1
            continue
        new = rows_with(rows, {row_id for row_id in ids if row_id not in store})
        store.append_table(new)
        store.refresh()
        print(f"{path}: {counted(len(new), 'result')} added, {len(ids) - len(new):,} already there")
    return not failures


def _published(path: Path) -> list[Row]:
    if path.stat().st_size > LARGEST_BYTES:
        raise InputError(f"it is larger than {LARGEST_BYTES >> 20} MiB")
    content, suffix = path.read_bytes(), path.suffix.casefold()
    if suffix == ".json":
        document = json.loads(content)
        if not isinstance(document, dict) or not document.keys() & {"targets", "benchmarks"}:
            raise InputError(f"it is not {KNOWN}")
        reader = gemm_optimization if "targets" in document else google_benchmark
        return [result.row(reader.TOOL, path.name) for result in reader.read(document)]
    if not (other := {".xlsx": deepbench, ".xml": phoronix}.get(suffix)):
        raise InputError(f"it is not {KNOWN} (.xlsx, .json, .xml or a folder)")
    return [result.row(other.TOOL, path.name) for result in other.read(content)]
