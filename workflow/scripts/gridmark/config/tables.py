"""Tables of shapes in CSV, as people and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gridmark.base.errors import InputError, nearest
from gridmark.base.spelling import column_name, plain
from gridmark.config.documents import shown
from gridmark.config.parameters import field_names, readers, required
from gridmark.workloads import Case

SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 100
LARGEST_BYTES = 64 << 20
# A column whose name is at least this similar to a parameter's (by difflib) is taken for a typo, not a label.
MISTAKE_LIKENESS = 0.75


@dataclass(frozen=True)
class Table:
    name: str
    workload: type[Case]
    columns: list[str]
    rows: list[tuple[int, list[str]]]  # each with its line number

    @property
    def parameters(self) -> list[str]:
        return [column for column in self.columns if column in readers(self.workload)]

    def labels(self, column: str) -> list[str]:
        return [cells[self.columns.index(column)] for _, cells in self.rows]

    def shapes(self, where: Mapping[str, Sequence[object]]) -> Iterator[dict[str, Any]]:
        """The rows that have, in each column of `where`, one of its values. An empty cell is a default."""
        read, needed = readers(self.workload), required(self.workload)
        texts = {name: {plain(value) for value in where[name]} for name in where if name not in read}
        for line, cells in self.rows:
            row, shape = dict(zip(self.columns, cells, strict=True)), {}
            if any(plain(row[name]) not in values for name, values in texts.items()):
                continue
            for name in self.parameters:
                try:
                    default = getattr(self.workload, field_names(self.workload)[name], None)
                    shape[name] = read[name](row[name]) if row[name] or name in needed else default
                except ValueError as error:
                    raise InputError(f"{self.name}, line {line}, column {name}: {error}") from error
            if all(shape[name] in where[name] for name in where if name in read):
                yield shape


def read_table(path: Path, workload: type[Case], filtered_by: Sequence[str] = ()) -> Table:
    name = shown(path)
    if path.stat().st_size > LARGEST_BYTES:
        raise InputError(f"{name}: a table may have at most {LARGEST_BYTES >> 20} MiB")
    lines = list(io.StringIO(path.read_text(encoding="utf-8-sig", errors="replace")))
    start, separator, columns = _find_header(name, lines, workload)
    _check_header(f"{name}, line {start + 1}", columns, workload, filtered_by)
    rows: list[tuple[int, list[str]]] = []
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            line, cells = start + 1 + reader.line_num, [cell.strip() for cell in record]
            if not any(cells) or cells[0].startswith("#") or _as_header(cells) == columns:
                continue
            if any(cells[len(columns) :]):
                raise InputError(f"{name}, line {line}: {len(cells)} cells, but the header has {len(columns)}")
            if any("\n" in cell and cell.count(separator) >= len(columns) - 1 for cell in cells):
                raise InputError(
                    f"{name}, line {rows[-1][0] + 1 if rows else start + 2}: a quotation mark is not closed"
                )
            if missing := [column for column in columns[len(cells) :] if column in readers(workload)]:
                raise InputError(f"{name}, line {line}: the row ends before column {missing[0]}")
            rows.append((line, (cells + [""] * len(columns))[: len(columns)]))
    except csv.Error as error:
        raise InputError(f"{name}, line {start + 1 + reader.line_num}: {error}") from error
    if not rows:
        raise InputError(f"{name}: there are no rows under the header")
    return Table(name, workload, columns, rows)


def _as_header(cells: Sequence[str]) -> list[str]:
    names = [column_name(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _find_header(name: str, lines: Sequence[str], workload: type[Case]) -> tuple[int, str, list[str]]:
    """Find the line and separator that give the most parameter names. Returns the line's index, separator and cells."""
    candidates = [
        (
            number,
            separator,
            _as_header(next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])),
        )
        for number, line in enumerate(lines[:LINES_ABOVE_HEADER])
        for separator in SEPARATORS
    ]
    named = {index: len(readers(workload).keys() & columns) for index, (_, _, columns) in enumerate(candidates)}
    if not any(named.values()):
        expected = ", ".join(required(workload))
        raise InputError(f"{name}: found no header with the columns {expected}; a table is CSV, saved as UTF-8")
    return candidates[max(named, key=named.__getitem__)]


def _check_header(place: str, columns: list[str], workload: type[Case], filtered_by: Sequence[str]) -> None:
    absent = [name for name in readers(workload) if name not in columns]
    aliases = {alias: name for alias, name in workload.aliases.items() if name in absent}
    for column in filter(None, columns):
        if columns.count(column) > 1 and (column in readers(workload) or column in filtered_by):
            raise InputError(f"{place}: there are two columns named {column!r}")
        is_label = column not in readers(workload) and column not in filtered_by
        if is_label and (meant := nearest(column, absent, aliases, MISTAKE_LIKENESS)):
            raise InputError(
                f"{place}: unknown column {column!r}; the nearest is {meant!r}. If it is only a label, rename it"
            )
