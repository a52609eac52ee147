"""Text and tables in Markdown and LaTeX. A user's text is always escaped."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"},
    **{"×": r"\ensuremath{\times}", "±": r"\ensuremath{\pm}", "µ": r"\textmu{}", "–": "--"},
    # At the start of a row, [ or * would be read as an option of the \\ before it. Two hyphens would become a dash.
    **{"[": "{[}", "*": "{*}", "-": "-{}"},
}
# The accents that pdflatex has without any package.
ACCENTS = "\u0300\u0301\u0302\u0303\u0308"
# A table with more rows than this may break across pages.
LONG_TABLE = 40


class Bold(str):
    """A cell to set in bold."""


def markdown_text(value: object) -> str:
    """Escape Markdown. An underscore inside a word has no effect, so it is left as it is."""
    return re.sub(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).splitlines()))


def latex_text(value: object) -> str:
    """Escape LaTeX. A character that pdflatex has no glyph for is written as its code point."""

    def escaped(character: str) -> str:
        letter, *marks = list(unicodedata.normalize("NFD", character))
        is_known = letter.isascii() and (not marks or (marks[0] in ACCENTS and ord(character) < 256))
        return LATEX.get(character) or (character if is_known else f"U+{ord(character):04X}")

    return re.sub(r"-\{\}(?!-)", "-", "".join(map(escaped, " ".join(str(value).split()))))


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = _cells([headings, *rows], markdown_text, "**{}**")
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def latex_table(headings: Sequence[str], rows: Sequence[Sequence[object]], texts: int = 1) -> str:
    """Needs booktabs, and longtable if it has many rows. The first `texts` columns are left-aligned."""
    head, *body = (" & ".join(line) + r" \\" for line in _cells([headings, *rows], latex_text, r"\textbf{{{}}}"))
    kind, repeat = ("longtable", [r"\endhead"]) if len(rows) > LONG_TABLE else ("tabular", [])
    start = rf"\begin{{{kind}}}{{{'l' * texts}{'r' * (len(headings) - texts)}}}"
    return "\n".join([start, r"\toprule", head, r"\midrule", *repeat, *body, r"\bottomrule", rf"\end{{{kind}}}"])


def _cells(rows: Iterable[Sequence[object]], text: Callable[[object], str], bold: str) -> list[list[str]]:
    return [[bold.format(text(cell)) if isinstance(cell, Bold) else text(cell) for cell in row] for row in rows]
