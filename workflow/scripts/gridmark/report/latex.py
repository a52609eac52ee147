"""A user's text in LaTeX: escaped, and in letters that pdflatex can print without any package."""

import re
import unicodedata
from functools import cache

COMMANDS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"},
    **{"µ": r"\textmu{}", "–": "--", "\N{NO-BREAK SPACE}": "~"},
    # At the start of a row, [ or * would be read as an option of the \\ before it.
    **{"[": "{[}", "*": "{*}"},
}
GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho varsigma sigma"
GREEK += " tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
MATHS = dict(zip([*map(chr, range(0x3B1, 0x3CA)), *"ΓΔΘΛΞΠΣΦΨΩ"], GREEK.split(), strict=True))
MATHS |= {"×": "times", "±": "pm", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "√": "surd"}
# As tried on pdflatex. It has these only in the font encoding T1, which a paper may not use.
IN_T1 = "«»ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ‚„‹›"  # noqa: RUF001
# It has these in every encoding: the rest of Latin-1 and Latin Extended-A but for eight letters, and some punctuation.
EVERYWHERE = re.compile("(?![ĦħĸĿŀŉŦŧſ])[ -~¡-žȘ-țẞ‐-―‘’“”†‡•…‰€™←-↓]")  # noqa: RUF001


@cache
def latex_text(text: str) -> str:
    """Any other letter is left to the paper's font under XeLaTeX and LuaLaTeX. Under pdflatex it is its code point."""
    escaped = "".join(map(_escaped, unicodedata.normalize("NFC", re.sub(r"[^\S\xa0]+", " ", text).strip())))
    return re.sub(r"-\{\}(?!-)", "-", escaped)


@cache
def _escaped(character: str) -> str:
    if character == "-":  # two hyphens would become a dash
        return "-{}"
    if character in COMMANDS:
        return COMMANDS[character]
    if character in MATHS:
        return rf"\ensuremath{{\{MATHS[character]}}}"
    if character in IN_T1:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    if EVERYWHERE.match(character):
        return character
    code_point = f"U+{ord(character):04X}"
    return rf"{{\ifdefined\Umathchar {character}\else {code_point}\fi}}" if character.isprintable() else code_point
