"""Opens a CSV file, and finds its header and separator."""

import csv
import io
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path

from gridmark.base.errors import InputError
from gridmark.config.table_rows import Row, Sheet, column_names
from gridmark.config.text_files import read_file, shown
from gridmark.config.values import Reader

SEPARATORS = ",;\t|"
LARGEST_MIB, MOST_LINES, LINES_ABOVE_HEADER = 16, 200_000, 100


def read_sheet(path: Path, readers: Mapping[str, Reader] | None, required: Collection[str] = ()) -> Sheet | None:
    """None if no line names a parameter. Without `readers`, any name may be one."""
    name, text = shown(path), read_file(path, LARGEST_MIB)
    # A spreadsheet may write its empty rows out to the very last.
    end = len(text.rstrip(f"{SEPARATORS}\r\n "))
    rest_of_line = re.split("[\r\n]", text[end:], maxsplit=1)[0]
    lines = list(islice(io.StringIO(text[:end] + rest_of_line, newline=None), MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        raise InputError(f"{name}: the table has more lines than the limit of {MOST_LINES:,}")
    if not (found := _header(lines[:LINES_ABOVE_HEADER], readers)):
        return None
    header, separator = found
    return Sheet(name, lines[header.line :], header, separator, readers or {}, required)


def _header(lines: Sequence[str], parameters: Collection[str] | None) -> tuple[Row, str] | None:
    """The line above the first row that names the most parameters, and its separator.

    A comment is the header only if no other line is, as in a file from `numpy.savetxt`.
    """
    best: tuple[Row, str] | None = None
    best_rank = (False, 0)
    for number, line in enumerate(lines, 1):
        is_comment = bool(re.match(r'\s*"?#', line))
        split = {separator: _cells(line, separator) for separator in SEPARATORS}
        if best and not is_comment and sum(cell[:1].isdigit() for cell in split[best[1]]) >= max(2, best_rank[1] - 1):
            break
        for separator, cells in reversed(split.items()):
            names = column_names(cells)
            named = {name for name in names if (name.isidentifier() if parameters is None else name in parameters)}
            has_number = any(cell.isdigit() for cell in cells)
            # `#` alone is the name of a column of numbers.
            rank = ((not is_comment or cells[0] == "#") and len(named) > 1, len(named))
            if named and not has_number and (rank >= best_rank if parameters else rank > best_rank):
                best, best_rank = (Row(number, cells), separator), rank
    return best


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])]
