"""The cells of an Excel workbook."""

import io
import warnings
import zipfile
from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

MOST_ROWS, MOST_COLUMNS, LARGEST_UNPACKED_MIB = 20_000, 100, 16

type Cells = Sequence[Any]


class Workbook(NamedTuple):
    sheets: dict[str, list[Cells]]
    created: object


def read_workbook(content: bytes) -> Workbook:
    """A formula is its saved value. If the program that wrote the file saved none, it is the formula's text."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
    if unpacked > LARGEST_UNPACKED_MIB << 20:
        raise ValueError(f"unpacked, it is larger than the limit of {LARGEST_UNPACKED_MIB} MiB")
    values, formulas = _read(content, data_only=True), _read(content, data_only=False)
    for title, rows in values.sheets.items():
        rows[:] = [
            [formula if value is None else value for value, formula in zip_longest(*pair)]
            for pair in zip(rows, formulas.sheets[title], strict=True)
        ]
    return values


def _read(content: bytes, data_only: bool) -> Workbook:
    import openpyxl

    sheets: dict[str, list[Cells]] = {}
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns about the Excel features that it drops
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
        for sheet in book:
            sheet.reset_dimensions()  # the file's own record of them may be too small
            rows = sheet.iter_rows(max_col=MOST_COLUMNS, values_only=True)
            sheets[sheet.title] = list(islice(rows, MOST_ROWS))
            if any(any(row) for row in islice(rows, 1 << 20)):  # Excel has no more
                raise ValueError(f"sheet {sheet.title!r} has more rows than the limit of {MOST_ROWS:,}")
    return Workbook(sheets, book.properties.created)
