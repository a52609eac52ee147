"""Speed-up over the baseline, with the mean that the rankings give."""

from dataclasses import replace

import pandas as pd

from gridmark.analysis.contests import Contest, contests
from gridmark.analysis.speeds import with_rates
from gridmark.base.numbers import times
from gridmark.report.axes import TIMES
from gridmark.report.bars import bars
from gridmark.report.gaps import NOT_MEASURED, results_in
from gridmark.report.layouts import layout_of
from gridmark.report.marks import Legend
from gridmark.report.plots import Quantity, plot
from gridmark.report.style import Canvas, Drawing, with_panels

COLUMNS = ("speedup", "speedup_low", "speedup_high")
MEAN = "geo. mean"


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    places, means, baselines = [], [], {}
    for place, place_rows in with_panels(with_rates(rows)).groupby("place"):
        for contest in contests(place_rows, canvas.figure.baseline):
            if not results_in(compared := _compared(contest, place_rows)).empty:
                places.append(compared)
                means.append(_means(contest, results_in(compared)))
                baselines[str(place)] = str(contest.baseline)
    if not places:
        return None
    rows, names = pd.concat(places), set(baselines.values())
    titles = {place: f"Speed-up over {name}" for place, name in baselines.items()}
    key = names.pop() if len(names) == 1 else "baseline"
    quantity = Quantity("Speed-up", COLUMNS, times, TIMES, "log", "_parity", key, titles)
    legend = Legend.of(rows[rows["_series"] == rows["contender"]], canvas.looks)
    kept = ["baseline", "work", "_parity"]
    if (cases := rows["case"].nunique()) == len(places) == 1:
        return bars("Speed-up", rows, quantity, canvas, legend, kept)
    layout = layout_of(rows, canvas, len(legend.series), last=MEAN if cases > 1 and any(map(len, means)) else None)
    if MEAN not in layout.positions:
        return plot("Speed-up", rows, quantity, canvas, layout, legend, kept)
    drawing = plot("Speed-up", pd.concat([rows, *means], ignore_index=True), quantity, canvas, layout, legend, kept)
    is_whole = sum(map(len, means)) == results_in(rows).groupby(["place", "contender"]).ngroups
    return drawing if is_whole else replace(drawing, notes=[*drawing.notes, "Only those with every case have a mean."])


def _compared(contest: Contest, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of a place but the baseline's, with speed-ups. Where the baseline has no result, the case has a gap."""
    speedups = contest.speedups().set_axis(list(COLUMNS), axis=1).reindex(rows.index)
    rows = rows.assign(
        **{end: speedups[end] for end in COLUMNS}, baseline=contest.baseline, _series=rows["contender"], _parity=1.0
    )
    own = rows[rows["contender"] == contest.baseline]
    # A ratio is noisy if either of its times is.
    rows["noisy"] |= rows["case"].isin(own.loc[own["noisy"], "case"])
    others = rows[~rows["library"].isin(own["library"])]
    is_uncompared = others["_gap"].isna() & others["speedup"].isna()
    lacking = others[is_uncompared].drop_duplicates("case")
    why = {column: lacking["case"].map(own.set_index("case")[column]) for column in ["id", "library", "status", "_gap"]}
    gap = why["_gap"].astype("str").fillna(NOT_MEASURED)
    lacking = lacking.assign(**why | {"_gap": gap}, _series=gap, contender=contest.baseline, noisy=False)
    return pd.concat([others[~is_uncompared], lacking]).sort_index()


def _means(contest: Contest, results: pd.DataFrame) -> pd.DataFrame:
    """A row for each contender that has all the cases. Means of different cases must not stand side by side."""
    ids = results.groupby("contender")["id"].agg(list)
    duels = {name: contest.duel(name, str(contest.baseline)) for name in ids.index}
    whole = {name: duel.speedup for name, duel in duels.items() if duel and duel.cases == results["case"].nunique()}
    rows = results[results["contender"].isin(whole)].drop_duplicates("contender")
    ends = {column: [whole[name][end] for name in rows["contender"]] for end, column in enumerate(COLUMNS)}
    return rows.drop(columns=["id", "work"]).assign(case=MEAN, ids=rows["contender"].map(ids), noisy=False, **ends)
