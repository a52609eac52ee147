"""Throughput against size. Systems stand side by side, on one scale."""

from itertools import pairwise
from typing import Any

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import unit_of, with_rates, work_column
from gridmark.report.style import (
    CROWD,
    DASHED,
    WORK_TITLES,
    Canvas,
    Drawing,
    by_panel,
    layered,
    lines_axis,
    log_axis,
    points,
    scatter,
    scatter_note,
    wrapped,
)
from gridmark.workloads import WORKLOADS, Case

MOST_SIZE_TICKS = 8
# Unrelated cases are named, not placed by their size, if each can have this many points.
NAMED_WIDTH = 60


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    """Cubes get a panel of their own. Lines join only shapes that grow from one to the next."""
    rows = with_rates(rows)
    if (rows := rows[rows["work"] > 0]).empty:
        return None
    cases = _cases(rows)
    cubes = {
        name: case.sizes[0] for name, case in cases.items() if case.sizes == case.sizes[:1] * 3 and not case.variant
    }
    if len(cubes) < 2 or (len(cubes) < len(cases) and _is_series(list(cases.values()))):
        cubes = {}
    rows = rows.assign(size=rows["case"].map(cubes), peak=_peak(rows)).sort_values(
        ["place", "size", "work"], kind="stable"
    )
    kind = rows["size"].notna().map({True: ": cubes", False: ": other shapes"}) if 0 < len(cubes) < len(cases) else ""
    data = rows.assign(panel=rows["place"] + kind)
    data = data[["panel", "library", "case", "size", "work", "rate", "low", "high", "peak", "noisy"]]

    columns = min(canvas.columns(), data["panel"].nunique())
    y, (colour, marker) = (
        log_axis(unit_of(rows), data["low"], data["high"], data["peak"]),
        canvas.looks.channels(data["library"]),
    )
    panels = {}
    for name, own in by_panel(data):
        alike = data[data["size"].notna() == own["size"].notna().iloc[0]]
        is_joined = alike["size"].count() > 0 or _is_series([cases[each] for each in alike["case"].unique()])
        places = _places(alike, is_joined, canvas, columns, WORK_TITLES[work_column(rows)])
        base = alt.Chart().encode(*places, colour)
        if len(places) > 1:
            labels = {
                each: "\n".join(wrapped(each, canvas.width / columns / alike["case"].nunique() - 14))
                for each in alike["case"]
            }
            data = data.assign(label=data["case"].map(labels))
        middle, band = base.encode(alt.Y("rate:Q", **y)), base.encode(alt.Y("low:Q", **y), alt.Y2("high:Q"))
        lines = [band.mark_area(opacity=0.18), middle.mark_line(strokeWidth=1)]
        peak = alt.Chart().mark_rule(**DASHED).encode(alt.Y("max(peak):Q", **y))
        whiskers = [band.mark_rule(strokeWidth=3, opacity=0.25)] * (len(own) <= CROWD)
        marks = (
            [*lines, *points(middle, marker, len(own))]
            if is_joined
            else [*whiskers, *scatter(base, alt.Y("rate:Q", **y), marker, own)]
        )
        panels[name] = layered(*[peak] * bool(own["peak"].count()), *marks)
    ceiling = ["The dashed line is the measured peak."] if data["peak"].count() else []
    return Drawing("Throughput", data, panels, columns, [*scatter_note(data), *ceiling])


def _places(rows: pd.DataFrame, is_joined: bool, canvas: Canvas, columns: int, work_title: str) -> list[Any]:
    if sizes := sorted(rows["size"].dropna().unique()):
        ticks = sizes if len(sizes) <= MOST_SIZE_TICKS else None
        return [alt.X("size:Q", **log_axis("Size (all dimensions equal)", sizes, labels="d", ticks=ticks))]
    if is_joined or rows["case"].nunique() * NAMED_WIDTH > canvas.width / columns - 30:
        return [alt.X("work:Q", **log_axis(work_title, rows["work"], labels="~s"))]
    order = alt.Scale(domain=canvas.looks.in_order(rows["library"]), paddingOuter=1)
    axis = lines_axis(False, grid=True, tickBand="extent")
    return [
        alt.X("label:N", sort=alt.EncodingSortField("work", op="min"), axis=axis),
        alt.XOffset("library:N", scale=order),
    ]


def _cases(rows: pd.DataFrame) -> dict[str, Case]:
    workload = WORKLOADS[rows["workload"].iloc[0]]
    records = rows.drop_duplicates("case").set_index("case")[[each.name for each in workload.parameters()]]
    return {
        str(name): workload(**{str(key): each for key, each in own.items()})
        for name, own in records.to_dict("index").items()
    }


def _peak(rows: pd.DataFrame) -> pd.Series:
    peak = rows["peak_gflops" if work_column(rows) == "flops" else "peak_gbps"]
    return peak.where(~rows["workload"].isin(["transfer", "launch", "model"]))


def _is_series(cases: list[Case]) -> bool:
    steps = list(pairwise(sorted(cases, key=lambda case: (case.flops, case.nbytes, case.sizes))))
    return bool(steps) and all(
        a.variant == b.variant and all(x <= y for x, y in zip(a.sizes, b.sizes, strict=True)) for a, b in steps
    )
