"""Tables in Markdown and LaTeX. A user's text is always escaped."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from gridmark.report.latex import latex_text
from gridmark.report.style import typeset

NO_RESULT = "–"
# A table with more rows than this may break across pages.
LONG_TABLE = 40
# About this many characters fit across a two-column page at 10 pt. The space between columns counts as GAP.
LINE_CHARACTERS, GAP = 112, 3


class Bold(str):
    """A cell to set in bold."""


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    texts: int  # the number of leading columns that label a row
    caption: str
    data: pd.DataFrame  # for CSV
    totals: Sequence[list[str]] = ()  # rows under a rule

    def markdown(self) -> str:
        return f"{markdown_table(self.headings, [*self.rows, *self.totals])}\n\n{markdown_text(self.caption)}"

    def latex(self) -> str:
        """Needs booktabs, and longtable if it has many rows. A table too wide for a page becomes several."""
        return "\n\n\\medskip\n".join(self._latex_part(columns) for columns in self._column_groups())

    def _column_groups(self) -> list[list[int]]:
        widths = [max(map(len, column)) + GAP for column in zip(self.headings, *self.rows, *self.totals, strict=True)]
        # Long labels may overflow the page, but they do not squeeze the numbers into a table each.
        room, groups = max(LINE_CHARACTERS - sum(widths[: self.texts]), LINE_CHARACTERS // 2), [[self.texts]]
        for column in range(self.texts + 1, len(widths)):
            if sum(widths[index] for index in groups[-1]) + widths[column] > room:
                groups.append([])
            groups[-1].append(column)
        return groups

    def _latex_part(self, columns: Sequence[int]) -> str:
        def lines(rows: Iterable[Sequence[str]]) -> list[str]:
            cells = ([*map(_as_label, row[: self.texts]), *(row[index] for index in columns)] for row in rows)
            kept = (row for row in cells if set(row[self.texts :]) != {NO_RESULT})
            return [" & ".join(line) + r" \\" for line in _cells(kept, latex_text, r"\textbf{{{}}}")]

        body, totals = lines(self.rows), lines(self.totals)
        kind, repeat = ("longtable", [r"\endhead"]) if len(self.rows) > LONG_TABLE else ("tabular", [])
        start = [rf"\begin{{{kind}}}{{{'l' * self.texts}{'r' * len(columns)}}}", r"\toprule", *lines([self.headings])]
        end = [*[r"\midrule"] * bool(totals), *totals, r"\bottomrule", rf"\end{{{kind}}}"]
        return "\n".join([*start, r"\midrule", *repeat, *body, *end])


def markdown_text(value: object) -> str:
    """Escape Markdown. An underscore inside a word has no effect, so it is left as it is."""
    return re.sub(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).splitlines()))


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = _cells([headings, *rows], markdown_text, "**{}**")
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _as_label(cell: str) -> str:
    return type(cell)(typeset(cell))


def _cells(rows: Iterable[Sequence[object]], text: Callable[[str], str], bold: str) -> list[list[str]]:
    return [[(bold if isinstance(cell, Bold) else "{}").format(text(str(cell))) for cell in row] for row in rows]
