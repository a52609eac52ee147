"""`gridmark export`: the whole store's summary, in the format that a file's name asks for."""

import json
from pathlib import Path

from gridmark.analysis.summary import current_of, history_of
from gridmark.analysis.visits import samples_of
from gridmark.base.errors import InputError
from gridmark.base.spreadsheets import write_csv
from gridmark.formats.google_benchmark import document_of
from gridmark.results import everything_in


def export(results: Path, out: Path) -> int:
    """Write the file, and return its number of rows."""
    if (suffix := out.suffix.casefold()) not in (".csv", ".parquet", ".json"):
        raise InputError(f"--out: expected a name that ends in .csv, .parquet or .json, not {out.name!r}")
    selection = everything_in(results)
    summary = current_of(history_of(selection, stored := selection.read()))
    out.parent.mkdir(parents=True, exist_ok=True)
    if suffix == ".json":
        out.write_text(json.dumps(document_of(summary, samples_of(stored))))
    elif suffix == ".csv":
        write_csv(summary, out)
    else:
        summary.to_parquet(out)
    return len(summary)
