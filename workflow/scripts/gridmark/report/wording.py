"""Puts the analysis's conclusions into sentences, for the terminal, the page and a paper."""

from collections.abc import Iterable

from gridmark.analysis.contests import Contest
from gridmark.analysis.duels import Duel
from gridmark.analysis.shortfalls import Tally
from gridmark.base.numbers import counted, ratios

# A longer list of names ends in "and 12 others".
MOST_NAMES = 4
# A tie whose interval reaches this ratio says more about the noise than about the libraries.
WIDE_TIE = 1.25


def title(contest: Contest) -> str:
    return f"{contest.subject} on {contest.place}"


def headline(contest: Contest) -> str:
    """Who is fastest, by how much, how surely and on how many cases."""
    answer, first = contest.answer, contest.ranked[0]
    if answer.outcome == "alone":
        return f"Only {first} has results, so there is nothing to compare."
    if not answer.duel:
        return f"No winner: {listed(contest.ranked, MOST_NAMES)} share no case."
    how_much = comparison(answer.duel, contest.cases)
    if answer.outcome == "winner":
        sentence = f"{first} is fastest: {how_much}."
    elif answer.outcome == "tie":
        sentence = f"{listed(answer.leaders, MOST_NAMES)} tie. {first} is {how_much}."
        sentence += " That is too noisy to call them equal." if answer.duel.speedup.high > WIDE_TIE else ""
    else:
        sentence = f"No clear winner: they are too close or noisy, or finished different cases. {first} is {how_much}."
    if slower := answer.duel.slower:
        sentence += f" {answer.duel.second} is {'clearly ' * answer.duel.has_interval}faster in {slower:,} of them."
    if answer.unmatched:
        sentence += f" {first} shares no case with {listed(answer.unmatched, MOST_NAMES)}."
    return sentence


def comparison(duel: Duel, cases: int) -> str:
    """The speed of a duel's first against its second, which ran `cases` between them."""
    middle, low, high = ratios(*duel.speedup)
    certainty = f"95% interval {low} to {high}" if duel.has_interval else "a published value has no interval"
    shared = (
        counted(duel.cases, "case") if duel.cases == cases else f"the {counted(duel.cases, 'case')} that they share"
    )
    return f"{middle}× as fast as {duel.second} ({certainty}) over {shared}"


def speedup_text(duel: Duel, sign: str = "") -> str:
    """For a table's cell, with the digits that the headline has."""
    middle, low, high = ratios(*duel.speedup)
    return f"{middle}{sign} ({low} to {high})" if duel.has_interval else middle + sign


def coverage(tally: Tally) -> str:
    """How many results passed, and what became of the others."""
    sentences = []
    if tally.asked:
        others = {"failed": tally.failed, "never measured": tally.unmeasured, "could not be run": tally.not_run}
        passed = f"{tally.passed:,} of {counted(tally.asked, 'result')} passed the check of their output"
        noisy = f" ({tally.noisy:,} noisy)" if tally.noisy else ""
        sentences.append("; ".join([passed + noisy, *(f"{count:,} {fate}" for fate, count in others.items() if count)]))
    if tally.reported:
        sentences.append(f"{counted(tally.reported, 'result')} self-reported, unverified")
    if tally.unchecked:
        sentences.append(f"{counted(tally.unchecked, 'result')} timed with no way to check the output")
    if tally.imported:
        sentences.append(f"{counted(tally.imported, 'result')} published by others, unverified")
    return " ".join(f"{sentence}." for sentence in sentences)


def listed(items: Iterable[str], most: int | None = None) -> str:
    names = list(dict.fromkeys(items))
    if most and len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} others"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]
