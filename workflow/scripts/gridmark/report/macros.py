"""LaTeX macros for the numbers that a paper quotes, so that its text follows the results."""

import re
from collections.abc import Iterator, Sequence

from gridmark.analysis.rankings import Contest
from gridmark.analysis.speeds import unit_of, with_rates
from gridmark.base.numbers import seconds, supported, time_unit, times
from gridmark.report.markup import latex_text

PREAMBLE = r"""% \gridmark{KEY} gives a number. A key that is not below is an error, so no stale number is ever printed.
\providecommand{\gridmarkset}[2]{\expandafter\def\csname gridmark@\detokenize{#1}\endcsname{#2}}
\ProvideDocumentCommand{\gridmark}{m}{\ifcsname gridmark@\detokenize{#1}\endcsname
  \csname gridmark@\detokenize{#1}\endcsname\else\GenericError{}{gridmark has no number \detokenize{#1}}{}{}\fi}
"""


def macros(contests: Sequence[Contest]) -> str:
    library_contests = [contest for contest in contests if contest.baseline]
    has_places = len({contest.place for contest in library_contests}) > 1
    lines = []
    for contest in library_contests:
        first = contest.rows.iloc[0]
        place = [first["system"], str(first["threads"])] if has_places else []
        for *names, text in _numbers(contest):
            key = "/".join(map(_in_key, [*place, contest.workload, contest.dtype, *names]))
            value = latex_text(text).replace(" ", "~")
            lines.append(rf"\gridmarkset{{{key}}}{{{value}}}")
    return PREAMBLE + "".join(f"{line}\n" for line in lines)


def _numbers(contest: Contest) -> Iterator[tuple[str, ...]]:
    """Yield the last parts of each key, followed by its value."""
    yield "cases", f"{contest.cases:,}"
    for standing in contest.standings:
        yield standing.name, "wins", f"{standing.wins:,}"
        if not contest.shared_cases.empty:
            yield standing.name, "mean", seconds(standing.mean_s.middle)
        if contest.is_scored:
            yield standing.name, "score", _rounded(*standing.score)
        if standing.compared:
            yield standing.name, "speedup", times(standing.speedup)
    rate_unit = unit_of(contest.rows)
    for row in with_rates(contest.rows).to_dict("records"):
        case, library = row["case"], row["library"]
        scale, unit = time_unit(row["median_s"])
        time = _rounded(row["median_s"] / scale, row["low_s"] / scale, row["high_s"] / scale)
        yield case, library, "time", f"{time} {unit}"
        yield case, library, "rate", f"{_rounded(row['rate'], row['low'], row['high'])} {rate_unit}"
        if row["speedup"] > 0:
            yield case, library, "speedup", f"{_rounded(row['speedup'], row['speedup_low'], row['speedup_high'])}×"


def _rounded(value: float, low: float, high: float) -> str:
    return supported(value, low, high)[0]


def _in_key(name: str) -> str:
    """Replace each of TeX's special characters by its code point, so that different names keep different keys."""
    return re.sub(r"[^A-Za-z0-9 _.,=+\[\]-]", lambda found: f"({ord(found[0]):x})", " ".join(name.split()))
