"""Finds the header and the rows in CSV, as people and spreadsheets save it. What has two readings is refused."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from gridmark.base.errors import InputError
from gridmark.base.spelling import column_name, plain
from gridmark.config.text_files import read_file, shown
from gridmark.config.values import Reader, can_read

SEPARATORS = ",;\t|"
LARGEST_MIB, MOST_LINES, MOST_COLUMNS, LINES_ABOVE_HEADER = 16, 200_000, 1000, 100
SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])", re.IGNORECASE)
TOTAL = re.compile(r"(grand |sub[ -]?)?(totals?|totale|totaal|gesamt|summe|somme|合计|总计|合計)( \(.*\))? ?:?")
# These name a summary of the rows above, but some of them also name a layer.
STATISTIC = re.compile(r"(sum|mean|average|avg|median|geomean|min|max|count) ?:?|totals? .*|.* total")
WHOLE_NUMBER = re.compile(r"\d+")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    name: str
    lines: list[str]  # those under the header
    header: Row  # with its cells as they were written
    separator: str
    readers: Mapping[str, Reader]  # of the columns that are parameters

    @cached_property
    def columns(self) -> list[str]:
        return _names(self.header.cells)

    @cached_property
    def rows(self) -> list[Row]:
        """Each has one cell for each column. Comments, totals and repeated headers are left out."""
        records, width = list(self._records()), len(self.columns)
        is_numbered = any(cells[0][:1].isdigit() for _, cells in records)
        rows = [row for row in records if not self._is_comment(row, is_numbered) and not self._is_total(row)]
        if not rows:
            raise InputError(f"{self.name}: there are no rows under the header")
        self._check_last_row(rows)
        if self.separator == ",":
            self._check_commas(rows)
        shortest = max((at + 1 for at, column in enumerate(self.columns) if column in self.readers), default=0)
        for line, cells in rows:
            if any(cells[width:]):
                raise self.error(line, f"{len(cells)} cells, but the header has {width}")
            if len(cells) < shortest:
                missing = next(column for column in self.columns[len(cells) :] if column in self.readers)
                raise self.error(line, f"the row ends before column {missing}")
        return [row if len(row.cells) == width else Row(row.line, (row.cells + [""] * width)[:width]) for row in rows]

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {problem}")

    def _records(self) -> Iterator[Row]:
        reader = csv.reader(self.lines, delimiter=self.separator, skipinitialspace=True)
        line, last = self.header.line + 1, len(self.columns) - 1
        try:
            for record in reader:
                if len(record) > MOST_COLUMNS:
                    raise self.error(line, f"there are more cells than the limit of {MOST_COLUMNS:,}")
                cells, end = list(map(str.strip, record)), self.header.line + reader.line_num
                if end > line and any("\n" in cell and cell.count(self.separator) >= last for cell in record):
                    raise self.error(line, "a quotation mark is not closed")
                may_be_header = len(cells) > last and not cells[last].isdigit()
                if any(cells) and not (may_be_header and _names(cells) == self.columns):
                    yield Row(line, cells)
                line = end + 1
        except csv.Error as error:
            raise self.error(line, f"{error}; a quotation mark may not be closed") from error

    def _is_comment(self, row: Row, is_numbered: bool) -> bool:
        """A row that starts with # may also be one whose label is #1 or #N/A."""
        first, *others = row.cells
        if not first.startswith("#") or SPREADSHEET_ERROR.fullmatch(first):
            return False
        is_label = can_read(self.readers.get(self.columns[0], str), first)
        pairs = zip(self.columns[1:], others, strict=False)
        has_values = any(can_read(self.readers[column], cell) for column, cell in pairs if column in self.readers)
        if not has_values or not (is_label or not first.strip("#")):
            return True
        if re.match(r"# ?\d", first) and not is_numbered:
            return False
        if re.match(r"#+\s", first):
            return True
        # A spreadsheet shows #### for a number that does not fit its column.
        if not first.strip("#") or self.lines[row.line - self.header.line - 1].startswith('"'):
            return False
        advice = 'write "# " with a space to leave the row out, or put the label in quotes'
        raise self.error(row.line, f"{first!r} could start a comment or be a label; {advice}")

    def _is_total(self, row: Row) -> bool:
        at, first = next((at, cell) for at, cell in enumerate(row.cells) if cell)
        if first[0].isdigit() or not TOTAL.fullmatch(plain(first)):
            return False
        read = self.readers.get(self.columns[at]) if at < len(self.columns) else None
        return not (read and can_read(read, first))

    def _check_last_row(self, rows: Sequence[Row]) -> None:
        """A label that stands in several rows, as `max` may for pooling, is no summary."""
        for at, (column, cell) in enumerate(zip(self.columns, rows[-1].cells, strict=False)):
            if column not in self.readers and (STATISTIC.fullmatch(plain(cell)) or TOTAL.fullmatch(plain(cell))):
                uses = Counter(plain(cells[at]) for _, cells in rows if at < len(cells))
                if len(rows) > 2 and uses[plain(cell)] == 1:
                    advice = "Delete it, or if it is a case, rename it or move it up"
                    raise self.error(rows[-1].line, f"the row {cell!r} may sum up the rows above. {advice}")

    def _check_commas(self, rows: Sequence[Row]) -> None:
        """An unquoted 1,760 pushes its row's last value past the header, or into a label that was left out."""
        numbers = [self._split_number(row) for row in rows]
        clear = [cells for (_, cells), number in zip(rows, numbers, strict=True) if not number]
        usual_lengths = {len(cells) for cells in clear}
        after = max((at + 1 for at, column in enumerate(self.columns) if column in self.readers), default=0)

        def has_number_after(cells: list[str]) -> bool:
            return after < min(len(cells), len(self.columns)) and bool(WHOLE_NUMBER.fullmatch(cells[after]))

        # The first label after the parameters may be a number by nature, as an `id` is.
        is_numeric = any(map(has_number_after, clear)) or (
            all(has_number_after(cells) for _, cells in rows)
            and not re.search("note|comment|name", self.columns[after])
        )
        for (line, cells), number in zip(rows, numbers, strict=True):
            if not number:
                continue
            is_long = len(cells) > len(self.header.cells) and len(cells) not in usual_lengths
            if is_long or (has_number_after(cells) and not is_numeric):
                advice = f"if it is one number, write {number.replace(',', '')}; if not, give the row one cell a column"
                raise self.error(line, f"the row does not fit the header, and {number} is read as two cells; {advice}")

    def _split_number(self, row: Row) -> str | None:
        """The first two neighbouring cells that could be the parts of one number."""
        for column, (left, right) in zip(self.columns, pairwise(row.cells), strict=False):
            is_like_thousands = len(left) <= 3 == len(right) and left.isdigit() and right.isdigit()
            is_like_fraction = left == "0" and right.isdigit() and can_read(self.readers.get(column, int), "0.5")
            if (is_like_thousands and left[0] != "0") or is_like_fraction:
                return f"{left},{right}"
        return None


def read_sheet(path: Path, readers: Mapping[str, Reader] | None) -> Sheet | None:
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
    return Sheet(name, lines[header.line :], header, separator, readers or {})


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
            names = _names(cells)
            named = {name for name in names if (name.isidentifier() if parameters is None else name in parameters)}
            has_number = any(cell.isdigit() for cell in cells)
            # `#` alone is the name of a column of numbers.
            rank = ((not is_comment or cells[0] == "#") and len(named) > 1, len(named))
            if named and not has_number and (rank >= best_rank if parameters else rank > best_rank):
                best, best_rank = (Row(number, cells), separator), rank
    return best


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])]


def _names(cells: Sequence[str]) -> list[str]:
    names = [column_name(cell if at else cell.lstrip("#")) for at, cell in enumerate(cells)]
    while names and not names[-1]:
        names.pop()
    return names
