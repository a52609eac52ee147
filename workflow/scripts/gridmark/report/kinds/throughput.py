"""Throughput against size. Systems stand side by side, on one scale."""

from itertools import pairwise
from typing import Any

import altair as alt
import pandas as pd

from gridmark.analysis.cases import cases_of, workload_of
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
from gridmark.workloads import Case

MOST_SIZE_TICKS = 8
# Unrelated cases are shown by name instead of by size, if each gets at least this width in points.
NAMED_WIDTH = 60


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    """Cubes (three equal sizes) get a separate panel. Lines join only shapes that grow from one to the next."""
    rows = with_rates(rows)
    rows = rows[rows["work"] > 0]
    if rows.empty:
        return None
    cases = cases_of(rows)
    cubes = _cubes(cases)
    rows = rows.assign(size=rows["case"].map(cubes), peak=_peak(rows))
    rows = rows.sort_values(["place", "size", "work"], kind="stable")
    data = rows.assign(panel=rows["place"])
    if 0 < len(cubes) < len(cases):
        data["panel"] += rows["size"].notna().map({True: ": cubes", False: ": other shapes"})
    data = data[["panel", "library", "case", "size", "work", "rate", "low", "high", "peak", "noisy"]]

    columns = min(canvas.columns(), data["panel"].nunique())
    y = log_axis(unit_of(rows), data["low"], data["high"], data["peak"])
    colour, marker = canvas.looks.channels(data["library"])
    panels = {}
    for name, panel_rows in by_panel(data):
        # All systems' panels of cubes share one x axis, and so do their panels of other shapes.
        shows_cubes = panel_rows["size"].notna().iloc[0]
        axis_rows = data[data["size"].notna() == shows_cubes]
        labels = axis_rows["case"].unique()
        is_joined = bool(shows_cubes) or _is_series([cases[label] for label in labels])
        x_channels = _x_channels(axis_rows, is_joined, canvas, columns, WORK_TITLES[work_column(rows)])
        if len(x_channels) > 1:  # cases are shown by name
            width = canvas.width / columns / len(labels) - 14
            data = data.assign(label=data["case"].map({label: "\n".join(wrapped(label, width)) for label in labels}))

        base, rate = alt.Chart().encode(*x_channels, colour), alt.Y("rate:Q", **y)
        band = base.encode(alt.Y("low:Q", **y), alt.Y2("high:Q"))
        layers = []
        if panel_rows["peak"].notna().any():
            layers.append(alt.Chart().mark_rule(**DASHED).encode(alt.Y("max(peak):Q", **y)))
        if is_joined:
            layers += [band.mark_area(opacity=0.18), base.encode(rate).mark_line(strokeWidth=1)]
            layers += points(base.encode(rate), marker, len(panel_rows))
        else:
            if len(panel_rows) <= CROWD:
                layers.append(band.mark_rule(strokeWidth=3, opacity=0.25))
            layers += scatter(base, rate, marker, panel_rows)
        panels[name] = layered(*layers)
    notes = scatter_note(data)
    if data["peak"].notna().any():
        notes.append("The dashed line is the measured peak.")
    return Drawing("Throughput", data, panels, columns, notes)


def _x_channels(rows: pd.DataFrame, is_joined: bool, canvas: Canvas, columns: int, work_title: str) -> list[Any]:
    """Place cubes by their side, a few unrelated cases by name, and all others by their amount of work."""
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


def _cubes(cases: dict[str, Case]) -> dict[str, int]:
    """The side of each cube, by label. Empty if there are too few, or if they form one series with the other cases."""
    cubes = {
        label: case.sizes[0] for label, case in cases.items() if case.sizes == case.sizes[:1] * 3 and not case.variant
    }
    if len(cubes) < 2 or (len(cubes) < len(cases) and _is_series(list(cases.values()))):
        return {}
    return cubes


def _peak(rows: pd.DataFrame) -> pd.Series | float:
    if not workload_of(rows).has_ceiling:
        return float("nan")
    return rows["peak_gflops" if work_column(rows) == "flops" else "peak_gbps"]


def _is_series(cases: list[Case]) -> bool:
    """Whether the cases are of one variant, and can be ordered so that no size ever shrinks."""
    steps = list(pairwise(sorted(cases, key=lambda case: (case.flops, case.nbytes, case.sizes))))
    return bool(steps) and all(
        a.variant == b.variant and all(x <= y for x, y in zip(a.sizes, b.sizes, strict=True)) for a, b in steps
    )
