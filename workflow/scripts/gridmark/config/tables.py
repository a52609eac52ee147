"""A table of shapes: which of its columns are parameters, and the shapes in its rows."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from gridmark.base.errors import InputError, nearest, shortened
from gridmark.base.spelling import plain
from gridmark.config.parameters import field_names, readers, required
from gridmark.config.table_files import read_sheet
from gridmark.config.table_rows import SPREADSHEET_ERROR, Sheet
from gridmark.config.text_files import shown
from gridmark.workloads import Case

# A column whose name has only these words says where a shape comes from, or what was once measured. It sets nothing.
LABEL_WORDS = {
    *["set", "name", "label", "id", "no", "nr", "index", "line", "case", "tag", "title", "unnamed"],
    *["model", "network", "net", "layer", "weight", "source", "origin", "application", "category", "date"],
    *["note", "notes", "comment", "comments", "remark", "remarks", "description"],
    *["time", "ms", "msec", "us", "flops", "gflops", "tflops"],
}
# Words in other tools' names for our parameters. They are used only to suggest the right name.
OTHER_WORDS = {"vertical": "h", "height": "h", "horizontal": "w", "width": "w", "padding": "pad", "kernel": "filter"}


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    workload: type[Case]

    @property
    def name(self) -> str:
        return self.sheet.name

    @property
    def columns(self) -> list[str]:
        return self.sheet.columns

    @property
    def parameters(self) -> list[str]:
        return [column for column in self.columns if column in readers(self.workload)]

    def labels(self, column: str) -> list[str]:
        at = self.columns.index(column)
        return list(dict.fromkeys(cells[at] for _, cells in self.sheet.rows))

    def shapes(self, where: Mapping[str, Sequence[object]]) -> Iterator[dict[str, list[Any]]]:
        """The rows that have, in each column of `where`, one of its values."""
        parameters = {name: self.columns.index(name) for name in self.parameters}
        labels = {self.columns.index(name): set(map(plain, where[name])) for name in where if name not in parameters}
        values = {name: set(where[name]) for name in where if name in parameters}
        read = cache(lambda name, cell: [self._value(name, cell)])
        for line, cells in self.sheet.rows:
            if any(plain(cells[at]) not in wanted for at, wanted in labels.items()):
                continue
            shape = {}
            for name, at in parameters.items():
                try:
                    shape[name] = read(name, cells[at])
                except ValueError as error:
                    raise InputError(shortened(f"{self.name}, line {line}, column {name}: {error}")) from error
            if all(shape[name][0] in wanted for name, wanted in values.items()):
                yield shape

    def _value(self, name: str, cell: str) -> Any:
        """An empty cell is the parameter's default."""
        if SPREADSHEET_ERROR.fullmatch(cell):
            raise ValueError(f"the spreadsheet has left the error {cell} in place of a value")
        if cell or name in required(self.workload):
            return readers(self.workload)[name](cell)
        return getattr(self.workload, field_names(self.workload)[name])


def read_table(path: Path, workload: type[Case], labels: Collection[str] = ()) -> Table:
    """`labels` has the columns that the suite selects by, or says to ignore."""
    if not (sheet := read_sheet(path, readers(workload), required(workload))):
        expected = ", ".join(required(workload) or readers(workload))
        problem = f"found no header with the columns {expected}, separated by commas, semicolons, tabs or |"
        raise InputError(f"{shown(path)}: {problem}")
    _check_columns(sheet, workload, labels)
    return Table(sheet, workload)


def _check_columns(sheet: Sheet, workload: type[Case], labels: Collection[str]) -> None:
    """Any other column may be a parameter under another name. Ignoring it would measure that parameter's default."""
    columns, line, parameters = sheet.columns, sheet.header.line, readers(workload)
    for at, (column, written) in enumerate(zip(columns, sheet.header.cells, strict=False)):
        if column in parameters or column in labels:
            if columns.count(column) > 1:
                raise sheet.error(line, f"there are two columns named {column!r}")
            continue
        words = re.findall(r"[^\W\d_]+", column)
        # A first column with no name numbers the rows.
        is_label = LABEL_WORDS.issuperset(words) and bool(words or not any(columns[:at]))
        if is_label or not any(cells[at] for _, cells in sheet.rows):
            continue
        if not column:
            raise sheet.error(line, f"column {at + 1} has values but no name")
        absent = [name for name in parameters if name not in columns]
        aliases = {alias: name for alias, name in workload.aliases.items() if name in absent}
        ours = sorted((OTHER_WORDS.get(word, word) for word in words), key=len, reverse=True)
        meant = nearest(column, [], aliases, 0.75) or nearest("_".join(ours), absent, aliases, 0.6)
        problem = f"unknown column {written!r}" + (f"; the nearest is {meant!r}" if meant else "")
        advice = f"Give it the name of a parameter ({', '.join(absent)}). If it sets none, add"
        raise sheet.error(line, shortened(f"{problem}. {advice} `ignore_columns: [{written}]` to the benchmark"))
