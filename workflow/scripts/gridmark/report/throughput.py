"""Throughput against size."""

from itertools import pairwise
from typing import Any

import altair as alt
import pandas as pd

from gridmark.report.rankings import Contest
from gridmark.report.style import WORK_TITLES, Look, log_axis, noise_note, points
from gridmark.workloads import WORKLOADS, Case

TITLE = "Throughput"
WIDTH, HEIGHT = 620, 280
MOST_SIZE_TICKS = 10
# Up to this many unrelated cases are named, not placed by their size.
MOST_NAMED = 6


def subtitle(contest: Contest) -> str:
    peak = "the measured peak" if contest.work == "flops" else "main memory's peak"
    ceiling = f" The dashed line is {peak}." if _ceiling(contest) else ""
    return "Higher is better. Shading shows 95% intervals." + noise_note(contest.rows) + ceiling


def draw(contest: Contest, look: Look) -> alt.HConcatChart | None:
    """Cubes get a panel of their own. Lines join only shapes that grow from one to the next."""
    if contest.unit in ("s", "items/s"):
        return None
    rows, ceiling = contest.rows, _ceiling(contest)
    work = rows[contest.work] / 1e9
    rows = rows.assign(rate=work / rows["median_s"], low=work / rows["high_s"], high=work / rows["low_s"])
    workload = WORKLOADS[contest.workload]
    records = rows.drop_duplicates("case")[[each.name for each in workload.parameters()]].to_dict("records")
    cases = [workload(**{str(name): value for name, value in record.items()}) for record in records]
    cubes = {case.label: case.sizes[0] for case in cases if case.sizes == case.sizes[:1] * 3 and not case.variant}
    if len(cubes) < 2 or (len(cubes) < len(cases) and _is_series(cases)):
        cubes = {}
    others = [case for case in cases if case.label not in cubes]

    y = log_axis(rows["low"].min(), max(rows["high"].max(), ceiling or 0))
    y["title"] = contest.unit
    size = {"width": WIDTH // (bool(cubes) + bool(others)), "height": HEIGHT}
    panels, is_cube = [], rows["case"].isin(cubes)
    if cubes:
        own = rows[is_cube].assign(x=lambda rows: rows["case"].map(cubes))
        x = log_axis(own["x"].min(), own["x"].max())
        if len(cubes) <= MOST_SIZE_TICKS:
            x["axis"] = alt.Axis(values=sorted(cubes.values()), format="d", labelOverlap="greedy")
        channel = alt.X("x:Q", title="Size (all dimensions equal)", **x)
        panels.append(_panel(own, channel, y, look.encode(rows["library"]), True).properties(**size))
    if others and len(others) <= MOST_NAMED and not _is_series(others):
        own = rows[~is_cube].assign(x=lambda rows: rows["case"])
        order = [case.label for case in sorted(others, key=lambda case: (case.flops, case.nbytes))]
        axis = alt.Axis(labelAngle=0, labelExpr="split(datum.label, ' ')", grid=True, tickBand="extent")
        panel = _panel(own, alt.X("x:N", title=None, sort=order, axis=axis), y, look.encode(rows["library"]), False)
        offset = alt.XOffset("library:N", scale=alt.Scale(domain=look.in_order(own["library"]), paddingOuter=1))
        panel.layer = [each.encode(offset) for each in panel.layer]
        panels.append(panel.properties(width=min(size["width"], 200 * len(others)), height=HEIGHT))
    elif others:
        own = rows[~is_cube].assign(x=lambda rows: rows[contest.work])
        title = WORK_TITLES[contest.work] + (" (other shapes)" if cubes else "")
        channel = alt.X("x:Q", title=title, **log_axis(own["x"].min(), own["x"].max(), "~s"))
        panels.append(_panel(own, channel, y, look.encode(rows["library"]), _is_series(others)).properties(**size))
    if ceiling:
        line = alt.Chart(pd.DataFrame({"rate": [ceiling]})).mark_rule(strokeDash=[4, 3], color="#444")
        panels = [each + line.encode(alt.Y("rate:Q", **y)) for each in panels]
    return alt.hconcat(*panels)


def _ceiling(contest: Contest) -> float | None:
    peak = contest.rows["peak_gflops" if contest.work == "flops" else "peak_gbps"].max()
    return None if pd.isna(peak) or contest.workload == "transfer" else float(peak)


def _is_series(cases: list[Case]) -> bool:
    steps = list(pairwise(sorted(cases, key=lambda case: (case.flops, case.nbytes))))
    return bool(steps) and all(
        a.variant == b.variant and all(x <= y for x, y in zip(a.sizes, b.sizes, strict=True)) for a, b in steps
    )


def _panel(
    rows: pd.DataFrame, x: alt.X, y: dict[str, Any], look: tuple[alt.Color, alt.Shape], joined: bool
) -> alt.LayerChart:
    colour, marker = look
    base = alt.Chart(rows[["library", "x", "rate", "low", "high", "noisy"]]).encode(x, colour)
    middle = base.encode(alt.Y("rate:Q", **y))
    band = base.encode(alt.Y("low:Q", **y), alt.Y2("high:Q"))
    if joined:
        return alt.LayerChart(
            layer=[band.mark_area(opacity=0.2), middle.mark_line(strokeWidth=1.3), *points(middle, marker)]
        )
    return alt.LayerChart(layer=[band.mark_rule(strokeWidth=7, opacity=0.25), *points(middle, marker)])
