"""Speed-up against the number of threads, for each system that was measured with several."""

from collections.abc import Hashable

import pandas as pd

from gridmark.analysis.duels import duel_of
from gridmark.analysis.speeds import shared
from gridmark.report.axes import PLAIN, TIMES, log_axis, reach
from gridmark.report.gaps import gaps_note, results_in
from gridmark.report.marks import DASHES, Legend, at, data_of, guide, panel
from gridmark.report.style import Canvas, Drawing, by_panel

ENDS = ["speedup", "speedup_low", "speedup_high"]


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows = rows[rows.groupby("system")["threads"].transform("nunique") > 1]
    points = [point for _, own in results_in(rows).groupby(["system", "library"]) for point in _scaling(own)]
    if not points:
        return None
    means = pd.DataFrame(points).drop(columns=["id", "place", "case", "noisy"]).reset_index(drop=True)
    suffix = " (" + means["system"].str[-6:] + ")" if means["system"].nunique() > 1 else ""
    data = data_of(means.assign(panel=means["hardware"] + suffix), "threads", "cases", *ENDS)
    counts = sorted(map(int, data["threads"].unique()))
    x = log_axis("Threads", counts, labels=PLAIN, ticks=counts)
    y = log_axis("Speed-up", reach(*(data[end] for end in ENDS)), [counts[-1] / counts[0]], labels=TIMES)
    middle = {"x": at(x, "threads"), "y": at(y, "speedup")}
    legend = Legend.of(means, canvas.looks).explaining(data, {"ideal": DASHES})
    columns, panels = canvas.columns(data["panel"].nunique()), {}
    for name, panel_rows in by_panel(data):
        fewest, most = panel_rows["threads"].min(), panel_rows["threads"].max()
        panels[name] = panel(
            guide({"x": fewest, "y": 1}, {"x": most, "y": most / fewest}, x=x, y=y),
            legend.whiskers(middle | {"y": at(y, "speedup_low"), "y2": {"field": "speedup_high"}}),
            *legend.lines(middle),
            legend.markers(middle),
            height=canvas.panel_height(columns),
        )
    footnote = gaps_note(rows[rows["system"].isin(means["system"])])
    return Drawing("Thread scaling", data, panels, columns, ["Whiskers show 95% intervals."], legend.labels, footnote)


def _scaling(rows: pd.DataFrame) -> list[dict[Hashable, object]]:
    """A point for each thread count of one library on one system, over the cases that all counts have."""
    by_count = [same for _, same in shared(_of_one_build(rows), ["threads"]).groupby("threads")]
    points: list[dict[Hashable, object]] = []
    for same in by_count if len(by_count) > 1 else []:
        duel = duel_of(same, by_count[0]) if points else None
        point = by_count[0].iloc[0].to_dict() | dict(zip(ENDS, duel.speedup if duel else (1, 1, 1), strict=True))
        points.append(point | {"threads": same["threads"].iloc[0], "cases": len(same), "ids": list(same["id"])})
    return points


def _of_one_build(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of the version, kernel and method that were measured at the most thread counts.

    A version that is only a build digest is ignored, because it changes with the thread count.
    """
    version = rows["version"].str.replace(r"^build \w+$", "", regex=True)
    build = rows.groupby([version, "kernel", "fallback", "method"], dropna=False).ngroup()
    return rows[build == rows.groupby(build)["threads"].nunique().idxmax()].drop_duplicates(["threads", "case"])
