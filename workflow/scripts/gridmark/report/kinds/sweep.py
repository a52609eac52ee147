"""Speed against a library's swept option: a panel for each case or, if there are many, a grid of cases and settings.

Unlike other kinds, it also gets the rows that are not `ok`, and those of programs.
"""

import json
from itertools import cycle, islice
from typing import Any

import altair as alt
import pandas as pd

from gridmark.analysis.speeds import unit_of, with_rates
from gridmark.analysis.sweeps import SWEEP_OF_A_CASE, with_best_settings
from gridmark.base.variants import Variant, in_natural_order, number_in, variant_of
from gridmark.report.looks import COLOURS, PLAIN_MARKERS, channels
from gridmark.report.style import (
    AXIS_WIDTH,
    LETTER,
    LINE,
    TYPE,
    Canvas,
    Drawing,
    by_panel,
    layered,
    log_axis,
    noise_note,
    points,
)

MOST_PANELS, MOST_LINES, NARROWEST = 18, 6, 165
# The most cases of a grid that fit a page.
MOST_ROWS = 60
COLUMNS = ["place", "case", "library", "status", "rate", "low", "high", "unit", "noisy", "won", "tied"]
HAS_FAILED = "datum.status != 'ok'"


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    rows = with_best_settings(rows)
    if rows.empty:
        return None
    ranks = {name: rank for rank, name in enumerate(in_natural_order(rows["library"]))}
    rows = _with_speeds(rows)[["sweep", "share", *COLUMNS]]
    rows = rows.assign(rank=rows["library"].map(ranks), position=pd.factorize(rows["case"])[0])
    rows = rows.sort_values(["place", "sweep", "position", "rank"]).reset_index(drop=True)
    rows = rows.merge(pd.concat(_settings(names) for _, names in rows.groupby("sweep")["library"]), on="library")
    for _, case_rows in rows.groupby(SWEEP_OF_A_CASE):
        rows.loc[case_rows.index, "verdict"] = _verdict(case_rows)
    # What all panels share goes in the notes, and the rest in each panel's heading.
    varying = [column for column in ["sweep", "place"] if rows[column].nunique() > 1]
    common = [rows[column].iloc[0] for column in ["sweep", "place"] if column not in varying]
    notes = [f"{' on '.join(common)}."] if common else []
    if (failed := rows.loc[rows["status"] != "ok", "status"]).size:
        notes.append(f"× marks a setting with no result ({', '.join(sorted(set(failed)))}).")
    lines = rows.groupby("sweep")["line"].nunique().max()
    if rows.groupby(SWEEP_OF_A_CASE).ngroups <= MOST_PANELS and lines <= MOST_LINES:
        return _panels_by_case(rows, canvas, varying, notes)
    return _grids(rows, varying, notes)


def _with_speeds(rows: pd.DataFrame) -> pd.DataFrame:
    """A program's result has no dtype, and is shown as the program reported it."""
    if rows["dtype"].notna().all():
        return with_rates(rows).assign(unit=unit_of(rows))
    value = rows["value"]
    ends = {end: rows[f"value_{end}"].fillna(value) for end in ["low", "high"]}
    return rows.assign(rate=value, unit=rows["unit"] + "; " + rows["better"] + " is better", **ends)


def _settings(libraries: pd.Series) -> pd.DataFrame:
    """For each variant of one sweep, its `value` of the `option` with the most values, and a `line` for the rest."""
    variants = {name: variant_of(name) for name in libraries.unique()}
    option = str(pd.DataFrame([variant.setting for variant in variants.values()]).nunique().idxmax())
    return pd.DataFrame(
        {
            "library": name,
            "setting": " ".join(f"{key}={value}" for key, value in setting.items()),
            "option": option,
            "value": setting[option],
            "line": Variant(family, {key: value for key, value in setting.items() if key != option}).name,
        }
        for name, (family, setting) in variants.items()
    )


def _panels_by_case(rows: pd.DataFrame, canvas: Canvas, varying: list[str], notes: list[str]) -> Drawing:
    rows = rows.assign(panel=rows[["case", *varying]].agg(", ".join, axis=1) + ": " + rows["verdict"])
    most_points = rows.groupby("panel").size().max()
    columns = min(rows["panel"].nunique(), canvas.columns(max(NARROWEST, AXIS_WIDTH + 7 * most_points)))
    lines = in_natural_order(rows["line"])
    colour, marker = channels("line", lines, *(islice(cycle(looks), len(lines)) for looks in [COLOURS, PLAIN_MARKERS]))
    if not (has_legend := any(variant_of(line).setting for line in lines)):
        colour, marker = colour.legend(None), marker.legend(None)

    panels = {}
    for name, panel_rows in by_panel(rows):
        sweep_rows = rows[rows["sweep"] == panel_rows["sweep"].iloc[0]]
        values = in_natural_order(sweep_rows["value"])
        base = alt.Chart().encode(
            _setting_axis("value", values, sweep_rows["option"].iloc[0], canvas.width / columns - AXIS_WIDTH),
            alt.XOffset("line:N", scale=alt.Scale(domain=in_natural_order(sweep_rows["line"]), paddingOuter=1)),
        )
        is_joined = all(number_in(value) is not None for value in values)
        panels[name] = layered(*_layers(base, colour, marker, panel_rows, is_joined), height=95)
    notes = [*notes, "A ring marks the best setting, and dashed rings a tie.", *noise_note(rows)]
    data = rows[["panel", *COLUMNS, "option", "value", "line"]]
    return Drawing("Sweep", data, panels, columns, notes, legend="line" if has_legend else None)


def _verdict(rows: pd.DataFrame) -> str:
    if rows["won"].any():
        return f"{rows.loc[rows['won'], 'setting'].iloc[0]} is best"
    tied = rows[rows["tied"]].sort_values("share", ascending=False, kind="stable")["setting"]
    if tied.empty:
        return "no result"
    return f"{' and '.join(tied)} tie" if len(tied) == 2 else f"{tied.iloc[0]} ties with {len(tied) - 1} others"


def _layers(
    base: alt.Chart, colour: alt.Color, marker: alt.Shape, rows: pd.DataFrame, is_joined: bool
) -> list[alt.Chart]:
    """One case's speeds with their intervals, rings on the best, and a cross on the axis for each failure."""
    crosses = base.transform_filter(HAS_FAILED).mark_text(text="×", fontSize=TYPE + 5).encode(colour)
    if (passed := rows[rows["status"] == "ok"]).empty:
        return [crosses]
    low, high = passed["low"].min(), passed["high"].max()
    room = max(1.05, (high / low) ** 0.08)
    y = log_axis(passed["unit"].iloc[0], [low / room, high * room])
    floor = float(y["scale"]["domain"][0])
    middle = base.encode(alt.Y("rate:Q", **y))
    ring: dict[str, Any] = {"shape": "circle", "size": 130, "color": "black", "strokeWidth": 0.9, "opacity": 1}
    return [
        *([middle.mark_line(strokeWidth=1).encode(colour)] if is_joined else []),
        base.mark_rule(strokeWidth=0.7).encode(alt.Y("low:Q", **y), alt.Y2("high:Q"), colour),
        *points(middle.encode(colour), marker),
        middle.transform_filter("datum.won").mark_point(**ring),
        middle.transform_filter("datum.tied").mark_point(**ring, strokeDash=[2, 1.5]),
        crosses.transform_calculate(rate=repr(floor)).encode(alt.Y("rate:Q", **y)),
    ]


def _grids(rows: pd.DataFrame, varying: list[str], notes: list[str]) -> Drawing:
    """One grid for each sweep and place, shaded by each setting's speed as a share of the case's best."""
    rows = rows.assign(panel=rows[varying].agg(", ".join, axis=1) if varying else "")
    cases = list(rows.sort_values("position")["case"].unique())
    stride = -(-len(cases) // MOST_ROWS)
    rows["is_shown"] = rows["case"].isin(cases[::stride])
    shade = alt.Fill(
        "share:Q",
        title="Speed against the best setting",
        scale=alt.Scale(domain=[0, 1], range=["#ffffff", "#dcecf7", "#56B4E9"], interpolate="rgb"),
        legend=alt.Legend(format="%", gradientThickness=6, gradientLength=130),
    )
    panels = {}
    for name, panel_rows in by_panel(rows):
        settings = list(panel_rows.sort_values("rank")["setting"].unique())
        shown = alt.Scale(domain=[case for case in cases[::stride] if case in set(panel_rows["case"])])
        x = _setting_axis("setting", settings, None, NARROWEST * 1.5)
        base = alt.Chart().transform_filter("datum.is_shown")
        base = base.encode(
            x,
            alt.Y("case:N", title=None, scale=shown, axis=alt.Axis(ticks=False, domain=False, labelPadding=3)),
        )
        verdicts = base.transform_aggregate(groupby=["case", "verdict"], count="count()")
        verdicts = verdicts.transform_calculate(setting=json.dumps(settings[-1]))
        right_edge = x.bandPosition(1)
        dot: dict[str, Any] = {"color": "black", "size": 16, "strokeWidth": 0.7, "opacity": 1}
        panels[name] = layered(
            base.mark_rect(stroke="white", strokeWidth=0.5).encode(shade),
            base.transform_filter("datum.won").mark_point(filled=True, **dot),
            base.transform_filter("datum.tied").mark_point(**dot),
            base.transform_filter(HAS_FAILED).mark_text(text="×", fontSize=TYPE + 1),
            verdicts.mark_text(align="left", dx=4, fontSize=TYPE).encode(right_edge, text="verdict:N"),
            height=LINE * len(shown["domain"]),
        )
    notes = [*notes, "A dot marks the best setting. Hollow dots tie: their intervals overlap."]
    if stride > 1:
        notes.append(f"This is one in {stride} of the {len(cases)} cases; the figure's CSV has all.")
    return Drawing(
        "Sweep", rows[["panel", *COLUMNS, "setting", "share", "verdict", "is_shown"]], panels, 1, notes, legend=None
    )


def _setting_axis(field: str, values: list[str], title: str | None, width: float) -> alt.X:
    """Evenly spaced values, whose labels are slanted if they would not fit side by side."""
    fits = len(values) * (LETTER * max(map(len, values)) + 2) <= width
    axis = alt.Axis(labelAngle=0 if fits else -45, labelOverlap=len(values) * LINE > width, labelSeparation=0)
    return alt.X(f"{field}:N", title=title, scale=alt.Scale(type="band", domain=values, padding=0), axis=axis)
