"""`gridmark import`: each file is read whole, and then either adds what is new in it or adds nothing."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from gridmark.base.digests import digest
from gridmark.base.errors import say, shortened
from gridmark.base.files import require_writable
from gridmark.base.numbers import counted
from gridmark.config.text_files import MIB, decoded
from gridmark.formats import deepbench, gemm_optimization, google_benchmark, phoronix
from gridmark.formats.published import UNDATED, LeftOut, Published, with_repeats_joined
from gridmark.store import Store, rows_in, rows_with
from gridmark.store.files import store_in
from gridmark.store.schema import Row, table_of

# Within these, a parsed file takes well under a gigabyte.
LARGEST_MIB, MOST_ELEMENTS = 24, 1_000_000
KNOWN = "a DeepBench spreadsheet, the JSON of gemm_optimization or Google Benchmark, a composite.xml, or a store"


def import_files(paths: Sequence[Path], results: Path) -> bool:
    """Return whether every file could be read."""
    require_writable(folder := store_in(results, must_exist=False))
    store, failures = Store(folder), 0
    for path in paths:
        try:
            rows, remarks = _read(path, store)
            if not (ids := set(rows["id"].to_pylist())):
                raise ValueError("; ".join(["it holds no result", *remarks]))
        # Each parser raises its own errors, and a document of the wrong shape raises yet others.
        except Exception as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else getattr(error, "strerror", error)
            say(shortened(f"error: {path}: {cause}; nothing of it was added"))
            failures += 1
            continue
        new = rows_with(rows, {row_id for row_id in ids if row_id not in store})
        store.append_table(new)
        store.refresh()
        counts = f"{path}: {counted(len(new), 'result')} added, {len(ids) - len(new):,} already there"
        print("; ".join([counts, *remarks]))
    return not failures


def _read(path: Path, store: Store) -> tuple[pa.Table, list[str]]:
    """The rows, and what the user should know about them."""
    if path.is_dir() or path.suffix.casefold() == ".parquet":
        return rows_in(path), []
    tool, found = _results(path)
    try:
        items = list(found)
    except (AttributeError, IndexError, TypeError) as error:
        raise ValueError(f"it is not laid out as {tool} writes its files ({error})") from error
    left_out = Counter(item for item in items if isinstance(item, LeftOut))
    remarks = [f"left out {counted(count, item.noun)} {item.why}" for item, count in left_out.items()]
    results = with_repeats_joined(item for item in items if isinstance(item, Published))
    rows = [result.row(tool, path.name) for result in results]
    if any(row.measured_at == UNDATED for row in rows):
        remarks.append("it has no date with one reading, so it counts as older than other results")
    apart = _beside_other_runs(rows, store, path.stem)
    if names := sorted({row.library for row in apart} - {row.library for row in rows}):
        remarks.append(f"the store has another run of the same tests, so this one is {', '.join(map(repr, names))}")
    return table_of(apart), remarks


def _results(path: Path) -> tuple[str, Iterable[Published | LeftOut]]:
    with path.open("rb") as file:
        if len(content := file.read(LARGEST_MIB * MIB + 1)) > LARGEST_MIB * MIB:
            raise ValueError(f"it is larger than the limit of {LARGEST_MIB} MiB")
    if sum(map(content.count, b"[{<")) > MOST_ELEMENTS:
        raise ValueError(f"it has more lists, objects or tags than the limit of {MOST_ELEMENTS:,}")
    match path.suffix.casefold():
        case ".xlsx":
            return deepbench.TOOL, deepbench.read(content)
        case ".xml":
            return phoronix.TOOL, phoronix.read(content)
        case ".json":
            try:
                document = json.loads(decoded(content))
            except (json.JSONDecodeError, RecursionError) as error:
                raise ValueError(f"it is not valid JSON: {error}") from error
            for key, reader in {"targets": gemm_optimization, "benchmarks": google_benchmark}.items():
                if isinstance(document, dict) and key in document:
                    return reader.TOOL, reader.read(document)
    raise ValueError(f"it is not {KNOWN} (.xlsx, .json, .xml or a folder)")


def _beside_other_runs(rows: list[Row], store: Store, stem: str) -> list[Row]:
    """A summary has one row for a case, system and library. So a second run of a library takes its file's name too."""
    shown = {(entry.system, entry.library, entry.case_id) for entry in store.newest.values()}
    libraries = {(system, library) for system, library, _ in shown}
    runs: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        runs.setdefault((row.system, row.library), []).append(row)
    apart = []
    for (system, library), run in runs.items():
        if not any(row.id not in store and (system, library, row.case_id) in shown for row in run):
            apart += run
            continue
        mark = digest(sorted(row.id for row in run))
        earlier = store.newest.get(digest(run[0].key, mark))
        name = f"{library} ({stem})" if (system, f"{library} ({stem})") not in libraries else f"{library} ({mark[:6]})"
        name = earlier.library if earlier else name
        apart += [replace(row, id=digest(row.id, mark), key=digest(row.key, mark), library=name) for row in run]
    return apart
