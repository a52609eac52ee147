"""`gridmark export`: the whole store's summary, in the format that a file's name asks for."""

import json
from pathlib import Path

from gridmark.analysis.summary import current_of, history_of
from gridmark.analysis.visits import samples_of
from gridmark.base.errors import InputError
from gridmark.base.files import write_whole
from gridmark.base.spreadsheets import write_csv
from gridmark.formats.google_benchmark import document_of
from gridmark.results import everything_in
from gridmark.store import Store
from gridmark.store.files import store_in


def export(results: Path, out: Path) -> int:
    """Write the file, and return its number of rows."""
    if (suffix := out.suffix.casefold()) not in (".csv", ".parquet", ".json"):
        raise InputError(f"--out: expected a name that ends in .csv, .parquet or .json, not {out.name!r}")
    if out.resolve().is_relative_to((store := store_in(results)).resolve()):
        raise InputError(f"--out: {out} is in the store, which holds only measurements")
    Store(store, whole=True)  # part of the results must not replace an earlier export of them all
    selection = everything_in(results)
    summary = current_of(history_of(selection, stored := selection.read()))
    if suffix == ".json":
        write_whole(out, json.dumps(document_of(summary, samples_of(stored))).encode())
    elif suffix == ".csv":
        write_csv(summary, out)
    else:
        write_whole(out, summary.to_parquet())
    return len(summary)
