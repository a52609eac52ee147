"""Tables and sentences for the terminal."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Columns to use when the output is a file or a pipe, which has no width of its own.
LOG_WIDTH = 160


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. A heading that ends in `>` right-aligns its column. Cells are never read as Rich markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(
            Text(heading.removesuffix(">")), justify="right" if heading.endswith(">") else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    _console().print(Text(f"\n{title}", style="bold"), table, sep="")


def print_lines(title: str, lines: Iterable[str]) -> None:
    """Print sentences under a title. They are not wrapped, so that a search of a log finds each whole."""
    _console().print(Text(f"\n{title}", style="bold"), *(Text(f"  {line}") for line in lines), sep="\n", soft_wrap=True)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else LOG_WIDTH)
