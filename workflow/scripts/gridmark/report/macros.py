"""LaTeX macros for the numbers that a paper quotes, so that its text follows the results."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from gridmark.analysis.contests import Contest
from gridmark.analysis.duels import Duel
from gridmark.analysis.speeds import unit_of, with_rates
from gridmark.base.numbers import ratios, time_unit, with_ends
from gridmark.report.latex import latex_text
from gridmark.report.wording import headline

PREAMBLE = r"""% \gridmark{KEY} gives a number, \gridmark[low]{KEY} and \gridmark[high]{KEY} the ends of its interval,
% and \gridmark[interval]{KEY} all three. What is not below is an error, so no stale number is ever printed.
\providecommand{\gridmarkset}[4]{\expandafter\def\csname gridmark@\detokenize{#1}\endcsname{{#2}{#3}{#4}}}
\ExplSyntaxOn
\cs_gset_protected:Npn \gridmark_lacks:n #1 { \GenericError{}{gridmark~has~no~\tl_to_str:n {#1}}{}{} }
\cs_gset_protected:Npn \gridmark_part:nnnnn #1#2#3#4#5 {
  \str_if_eq:nnTF {#4} {value} {#1} { \tl_if_empty:nTF {#2} { \gridmark_lacks:n {interval~for~#5} } {
    \str_case:nnF {#4} { {low} {#2} {high} {#3} {interval} {#1~(#2~to~#3)} } { \gridmark_lacks:n {part~#4} } } } }
\ProvideDocumentCommand \gridmark { O{value} m } { \cs_if_exist:cTF { gridmark@ \tl_to_str:n {#2} }
  { \exp_last_unbraced:Nv \gridmark_part:nnnnn { gridmark@ \tl_to_str:n {#2} } {#1} {#2} }
  { \gridmark_lacks:n {number~#2} } }
\ExplSyntaxOff
"""
type Key = tuple[str, ...]
type Texts = tuple[str, str, str]  # a value and the ends of its interval, which are empty if it has none


def macros(contests: Sequence[Contest], captions: Mapping[str, str]) -> str:
    """`captions` has that of each table, by its name."""
    timed = [contest for contest in contests if contest.has_times]
    has_places = len({_place(contest) for contest in timed if not contest.is_across_systems}) > 1
    newest = {_place(contest): _method(contest) for contest in sorted(timed, key=_method)}
    lines = [_line(("caption", name), _bare(caption)) for name, caption in captions.items()]
    for contest in timed:
        start = _place(contest) if has_places or contest.is_across_systems else ()
        if _method(contest) != newest[_place(contest)]:
            start += (f"method {_method(contest)}",)
        lines += [_line((*start, contest.workload, contest.dtype, *key), texts) for key, texts in _numbers(contest)]
    return PREAMBLE + "".join(lines)


def _place(contest: Contest) -> Key:
    first = contest.rows.iloc[0]
    return ("systems",) if contest.is_across_systems else (first["system"], str(first["threads"]))


def _method(contest: Contest) -> int:
    return int(contest.rows["method"].fillna(0).max())


def _numbers(contest: Contest) -> Iterator[tuple[Key, Texts]]:
    """The last parts of each key, with its value. Without a winner, the keys that speak of one do not exist."""
    names, answer = _names(contest), contest.answer
    yield ("cases",), _bare(f"{contest.cases:,}")
    yield ("answer",), _bare(headline(contest))
    if answer.outcome == "winner" and answer.duel:
        yield ("winner",), _bare(answer.duel.first)
        yield ("runner-up",), _bare(answer.duel.second)
        yield from _of_duel(("lead",), answer.duel)
    for standing in contest.standings:
        name = names[standing.name]
        yield (*name, "name"), _bare(standing.name)
        yield (*name, "wins"), _bare(f"{standing.wins:,}")
        yield (*name, "ties"), _bare(f"{standing.ties:,}")
        if standing.mean_s:
            yield (*name, "mean"), _time(*standing.mean_s)
        if contest.is_scored and standing.score:
            yield (*name, "score"), _with_unit(standing.score, "")
        if standing.name == contest.baseline:
            yield (*name, "speedup"), _bare("1.00×")
        yield from _of_duel((*name, "speedup"), standing.against_baseline)
    for duel in contest.duels():
        for first, second in [(duel.first, duel.second), (duel.second, duel.first)]:
            yield from _of_duel((*names[first], "over", *names[second]), contest.duel(first, second))
    if not contest.is_across_systems:
        yield from _of_cases(contest, names)


def _names(contest: Contest) -> dict[str, Key]:
    """Each contender's part of a key. It is the library's own name, so that a display name can change freely."""
    rows = contest.rows.drop_duplicates(contest.contender).set_index(contest.contender, drop=False)
    if contest.is_across_systems:
        return {place: (system, str(threads)) for place, system, threads in rows[["system", "threads"]].itertuples()}
    rows = rows.assign(has_builds=rows["library"].duplicated(keep=False))[["library", "display_name", "has_builds"]]
    return {
        contender: (library + contender.removeprefix(shown) if has_builds else library,)
        for contender, library, shown, has_builds in rows.itertuples()
    }


def _of_duel(key: Key, duel: Duel | None) -> Iterator[tuple[Key, Texts]]:
    if duel:
        middle, low, high = (f"{text}×" for text in ratios(*duel.speedup))
        yield key, (middle, low, high) if duel.has_interval else _bare(middle)
        yield (*key, "cases"), _bare(f"{duel.cases:,}")


def _of_cases(contest: Contest, names: Mapping[str, Key]) -> Iterator[tuple[Key, Texts]]:
    rows, rate_unit = with_rates(contest.rows), unit_of(contest.rows)
    columns = [["case", "contender"], ["median_s", "low_s", "high_s"], ["rate", "low", "high"]]
    parts = [*(rows[some].to_numpy().tolist() for some in columns), contest.speedups().to_numpy().tolist()]
    for (case, contender), time, rate, speedup in zip(*parts, strict=True):
        yield (case, *names[contender], "time"), _time(*time)
        if rate[0] > 0:
            yield (case, *names[contender], "rate"), _with_unit(rate, f"\N{NO-BREAK SPACE}{rate_unit}")
        if speedup[0] > 0:
            yield (case, *names[contender], "speedup"), _with_unit(speedup, "×")


def _time(value: float, low: float, high: float) -> Texts:
    scale, unit = time_unit(value)
    return _with_unit([value / scale, low / scale, high / scale], f"\N{NO-BREAK SPACE}{unit}")


def _with_unit(interval: Sequence[float], unit: str) -> Texts:
    value, low, high = interval
    texts = with_ends(value, low, high)
    return (texts[0] + unit, texts[1] + unit, texts[2] + unit) if low < high else _bare(texts[0] + unit)


def _bare(text: str) -> Texts:
    return text, "", ""


def _line(key: Key, texts: Texts) -> str:
    values = "}{".join(map(latex_text, texts))
    return f"\\gridmarkset{{{'/'.join(map(_in_key, key))}}}{{{values}}}\n"


@cache
def _in_key(name: str) -> str:
    """Replace each of TeX's special characters by its code point, so that different names keep different keys."""
    words = unicodedata.normalize("NFC", " ".join(name.split()))
    return re.sub(r"[^\w .,=+\[\]-]", lambda found: f"({ord(found[0]):x})", words)
