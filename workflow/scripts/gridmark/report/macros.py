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
    own = [each for each in contests if each.baseline]
    has_places = len({each.place for each in own}) > 1
    lines = []
    for contest in own:
        first = contest.rows.iloc[0]
        start = [*[first["system"], str(first["threads"])] * has_places, contest.workload, contest.dtype]
        lines += [
            rf"\gridmarkset{{{'/'.join(map(_in_key, [*start, *names]))}}}{{{latex_text(text).replace(' ', '~')}}}"
            for *names, text in _numbers(contest)
        ]
    return PREAMBLE + "".join(f"{each}\n" for each in lines)


def _numbers(contest: Contest) -> Iterator[tuple[str, ...]]:
    yield "cases", f"{contest.cases:,}"
    for each in contest.standings:
        yield each.name, "wins", f"{each.wins:,}"
        yield from [(each.name, "mean", seconds(each.mean_s.middle))] * bool(len(contest.shared_cases))
        yield from [(each.name, "score", supported(*each.score)[0])] if contest.is_scored else []
        yield from [(each.name, "speedup", times(each.speedup))] * bool(each.compared)
    unit = unit_of(contest.rows)
    columns = [
        "case",
        "library",
        "median_s",
        "low_s",
        "high_s",
        "rate",
        "low",
        "high",
        "speedup",
        "speedup_low",
        "speedup_high",
    ]
    for case, library, *values in with_rates(contest.rows)[columns].itertuples(index=False):
        scale, name = time_unit(values[0])
        yield case, library, "time", f"{supported(*(each / scale for each in values[:3]))[0]} {name}"
        yield case, library, "rate", f"{supported(*values[3:6])[0]} {unit}"
        yield from [(case, library, "speedup", f"{supported(*values[6:])[0]}×")] if values[6] > 0 else []


def _in_key(name: str) -> str:
    """A character that TeX would act on is spelt by its number, so that different names keep different keys."""
    return re.sub(r"[^A-Za-z0-9 _.,=+-]", lambda found: f"({ord(found[0]):x})", " ".join(name.split()))
