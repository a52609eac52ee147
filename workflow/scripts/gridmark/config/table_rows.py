"""The rows under a header in CSV, as people and spreadsheets save it. What has two readings is refused."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gridmark.base.errors import InputError
from gridmark.base.spelling import column_name, plain
from gridmark.config.values import Reader, can_read, read_size

MOST_COLUMNS = 1000
SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])", re.IGNORECASE)
TOTAL = re.compile(r"(grand |sub[ -]?)?(totals?|totale|totaal|gesamt|summe|somme|合计|总计|合計)( \(.*\))? ?:?")
# These name a summary of the rows above, but some of them also name a layer.
STATISTIC = re.compile(r"(sum|mean|average|avg|median|geomean|min|max|count) ?:?|totals? .*|.* total")
WHOLE_NUMBER = re.compile(r"\d{1,30}")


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
    required: Collection[str]  # the parameters whose cell may not be empty

    @cached_property
    def columns(self) -> list[str]:
        return column_names(self.header.cells)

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
        for line, cells in rows:
            if any(cells[width:]):
                raise self.error(line, f"{len(cells)} cells, but the header has {width}")
            if len(cells) < self._after_parameters:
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
                if any(cells) and not (may_be_header and column_names(cells) == self.columns):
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
        *above, (line, last) = rows
        pairs = enumerate(zip(self.columns, last, strict=False))
        for at, label in ((at, plain(cell)) for at, (column, cell) in pairs if column not in self.readers):
            is_summary = STATISTIC.fullmatch(label) or TOTAL.fullmatch(label) or (not label and self._is_sum(rows))
            if (
                is_summary
                and len(above) > 1
                and all([label] != list(map(plain, row.cells[at : at + 1])) for row in above)
            ):
                advice = "Delete it, or if it is a case, rename it or move it up"
                raise self.error(line, f"the row {last[at]!r} may sum up the rows above. {advice}")

    def _is_sum(self, rows: Sequence[Row]) -> bool:
        """Whether the last row's whole numbers are the sums of their columns."""
        *above, (_, last) = rows
        sums = [
            sum(int(cells[at]) for _, cells in above if cells[at : at + 1] and WHOLE_NUMBER.fullmatch(cells[at]))
            == int(cell)
            for at, cell in enumerate(last)
            if WHOLE_NUMBER.fullmatch(cell)
        ]
        return bool(sums) and all(sums)

    def _check_commas(self, rows: Sequence[Row]) -> None:
        """An unquoted 1,760 pushes its row's last value past the header, or into a label that was left out."""
        splits = [self._splits(cells) for _, cells in rows]
        clear = [cells for (_, cells), found in zip(rows, splits, strict=True) if not found]
        usual_lengths, after = {len(cells) for cells in clear}, self._after_parameters

        def has_number_after(cells: list[str]) -> bool:
            return after < min(len(cells), len(self.columns)) and bool(WHOLE_NUMBER.fullmatch(cells[after]))

        # The first label after the parameters may be a number by nature, as an `id` is.
        is_numeric = any(map(has_number_after, clear))
        if all(has_number_after(cells) for _, cells in rows):
            is_numeric |= not re.search("note|comment|name", self.columns[after])
        for (line, cells), found in zip(rows, splits, strict=True):
            is_long = len(cells) > len(self.header.cells) and len(cells) not in usual_lengths
            for at in found if is_long or (has_number_after(cells) and not is_numeric) else []:
                number = ",".join(cells[at : at + 2])
                if self._is_complete([*cells[:at], number, *cells[at + 2 :]]):
                    advice = "if it is one number, put it in quotes; if not, give the row one cell for each column"
                    raise self.error(
                        line, f"the row does not fit the header, and {number} is read as two cells; {advice}"
                    )

    def _splits(self, cells: list[str]) -> list[int]:
        """The positions of the cells that could form one number with the next."""
        return [
            at
            for at, (left, right) in enumerate(pairwise(cells[: len(self.columns) + 1]))
            if left.isdigit() and right.isdigit()
            if (
                can_read(self.readers.get(self.columns[at], read_size), "0.5")
                if left == "0"
                else len(left) <= 3 == len(right)
            )
        ]

    def _is_complete(self, cells: list[str]) -> bool:
        """Whether each required parameter would have a value."""
        row = dict(zip(self.columns, cells, strict=False))
        return all(can_read(self.readers[name], row.get(name, "")) for name in self.columns if name in self.required)

    @cached_property
    def _after_parameters(self) -> int:
        return max((at + 1 for at, column in enumerate(self.columns) if column in self.readers), default=0)


def column_names(cells: Sequence[str]) -> list[str]:
    names = [column_name(cell if at else cell.lstrip("#")) for at, cell in enumerate(cells)]
    while names and not names[-1]:
        names.pop()
    return names
