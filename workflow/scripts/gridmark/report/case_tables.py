"""Tables with a row for each case and a column for each contender: of times, speeds or speed-ups."""

from collections.abc import Iterator, Sequence

import pandas as pd

from gridmark.analysis.contests import Contest
from gridmark.analysis.speeds import unit_of, with_rates
from gridmark.analysis.unmeasured import UNMEASURED
from gridmark.base.errors import NOT_RUN
from gridmark.base.numbers import ratios, supported, time_unit, with_interval
from gridmark.report.markup import NO_RESULT, Bold, Table
from gridmark.report.wording import listed

MARKS = dict.fromkeys(NOT_RUN, NO_RESULT) | {UNMEASURED: "not measured"}
BOLD = "Bold marks those that no other in the row clearly beats, by the interval of their ratio."


def case_table(kind: str, contests: Sequence[Contest], others: pd.DataFrame) -> Table:
    """`contests` are of one workload and dtype. `others` are its rows that are not `ok`, which get a mark."""
    column = contests[0].contender
    label = ["case"] if column == "place" else ["place", "case"]
    passed = pd.concat([_with_values(kind, contest) for contest in contests])
    if column == "place":
        passed = passed[passed.duplicated("case", keep=False)]
    if kind == "times":
        units = passed.groupby(label)["value"].transform("min").map(time_unit)
        passed[["value", "low", "high"]] = passed[["value", "low", "high"]].div(units.str[0].astype(float), axis=0)
        passed["unit"] = units.str[1]
    passed["leads"] = (passed["won"] | passed["tied"]) & passed["value"].notna()
    numbers = passed[["value", "low", "high"]].to_numpy().tolist()
    passed["text"] = [with_interval(*interval) for interval in numbers]
    rows = pd.concat([passed, others.assign(leads=False, text=others["status"].replace(MARKS))]).sort_index()

    names = list(rows.sort_values([column] if column == "place" else ["display_order", column])[column].unique())
    shows_place = column != "place" and bool(rows["place"].nunique() > 1 or rows["source"].notna().any())
    rows["unit"] = rows.groupby(label)["unit"].transform("first").fillna("")
    unit, *other_units = passed["unit"].unique()
    labels = ["place"] * shows_place + ["case"] + ["unit"] * bool(other_units)
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for *key, name, text, leads in rows[[*labels, column, "text", "leads"]].to_numpy().tolist():
        cells.setdefault(tuple(key), {})[name] = Bold(text) if leads else text
    body = [[*key, *(row.get(name, NO_RESULT) for name in names)] for key, row in cells.items()]
    means = [row for contest in contests if kind == "speedup" for row in _means(contest, names, shows_place)]
    case = "Case" if other_units or kind == "speedup" else f"Case ({unit})"
    headings = [{"place": "System", "case": case, "unit": "Unit"}[name] for name in labels]
    return Table([*headings, *names], body, len(labels), _caption(kind, contests, rows), _data(kind, rows), means)


def _with_values(kind: str, contest: Contest) -> pd.DataFrame:
    """Add the table's `value`, with `low`, `high` and `unit`."""
    rows = contest.rows
    if kind == "speedup":
        return rows.assign(**contest.speedups().rename(columns={"ratio": "value"}), unit="×")
    if kind == "throughput":
        return (rates := with_rates(rows)).assign(value=rates["rate"], unit=unit_of(rows))
    return rows.assign(value=rows["median_s"], low=rows["low_s"], high=rows["high_s"])


def _means(contest: Contest, names: Sequence[str], shows_place: bool) -> Iterator[list[str]]:
    """Rows of each contender's geometric mean, its interval, and its number of cases unless all have them all."""
    cells = {contest.baseline: ["1.00", "", ""]}
    duels = [duel for standing in contest.standings if (duel := standing.against_baseline)]
    for duel in duels:
        middle, low, high = ratios(*duel.speedup)
        cells[duel.first] = [middle, f"{low} to {high}" if duel.has_interval else "", f"{duel.cases:,}"]
    for leader in cells.keys() & contest.answer.leaders:
        cells[leader][0] = Bold(cells[leader][0])
    labels = ["Geometric mean", "95% interval", *["Shared cases"] * any(duel.cases < contest.cases for duel in duels)]
    for line, label in enumerate(labels):
        yield [*[contest.place] * shows_place, label, *(cells.get(name, [NO_RESULT, "", ""])[line] for name in names)]


def _caption(kind: str, contests: Sequence[Contest], rows: pd.DataFrame) -> str:
    first = contests[0]
    what = "Speed" if kind == "throughput" else "Time per call"
    if kind == "speedup":
        what = f"Speed-up over {listed(contest.baseline or '' for contest in contests)}"
    where = f" on {first.place}" if rows["place"].nunique() == 1 else ""
    if first.is_across_systems:
        where = " with each system's fastest library"
    intervals = ", with 95% intervals" if (rows["low"] < rows["high"]).any() else ""
    dashes = " A dash: the library cannot run the case." if rows["status"].isin(NOT_RUN).any() else ""
    return f"{what} for {first.subject}{where}{intervals}. {BOLD if rows['leads'].any() else ''}{dashes}".strip()


def _data(kind: str, rows: pd.DataFrame) -> pd.DataFrame:
    """For CSV. The value and `plus_minus` are rounded as in the table."""
    rounded = [
        [text.replace(",", "") for text in supported(*interval)] if interval[0] > 0 else ["", ""]
        for interval in rows[["value", "low", "high"]].to_numpy().tolist()
    ]
    values = pd.DataFrame(rounded, rows.index, ["time" if kind == "times" else kind, "plus_minus"])
    after = rows[["unit", "low", "high", "contender", "status", "leads"]]
    return pd.concat([rows[["place", "case", "library"]], values, after], axis=1)
