"""Speed against a library's swept option: a panel for each case or, if there are many, a grid of cases and settings.

Unlike other kinds, it also gets the rows of programs.
"""

import json

import pandas as pd

from gridmark.analysis.speeds import unit_of, with_rates
from gridmark.analysis.sweeps import SWEEP_OF_A_CASE, with_best_settings
from gridmark.base.variants import in_natural_order, number_in, variant_of
from gridmark.report.axes import named_axis, reach, value_at, value_axis, with_room_below
from gridmark.report.gaps import gaps_note, results_in
from gridmark.report.looks import plain_looks
from gridmark.report.marks import IS_RESULT, Legend, at, data_of, layer, panel, starred
from gridmark.report.style import AXIS_WIDTH, LINE, Canvas, Drawing, Spec, by_panel, text_width, typeset

MOST_PANELS, MOST_LINES, NARROWEST = 18, 6, 115
# The most cases of a grid that fit a page.
MOST_ROWS = 60
COLUMNS = ["rate", "low", "high", "unit", "won", "tied"]
BEST, TIED = "best", "tied for best"
KEYS = {BEST: "M-1.1,-.8H1.1L0,1Z", TIED: "M-1.1,-.8H1.1L0,1ZM-.62,-.53L0,.48L.62,-.53Z"}


def draw(rows: pd.DataFrame, canvas: Canvas) -> Drawing | None:
    is_swept = any(variant_of(name).setting for name in rows["library"].unique())
    if not is_swept or (rows := with_best_settings(rows)).empty:
        return None
    rows = _with_speeds(rows).assign(position=pd.factorize(rows["case"])[0])
    rows = pd.concat(_with_settings(sweep_rows, canvas.figure.x) for _, sweep_rows in rows.groupby("sweep"))
    rows = rows.sort_values(["place", "sweep", "position", "rank"]).reset_index(drop=True)
    for _, case_rows in rows.groupby(SWEEP_OF_A_CASE):
        rows.loc[case_rows.index, "verdict"] = _verdict(case_rows)
    # What all panels share goes in the notes, and the rest in each panel's heading.
    varying = [column for column in ["name", "place"] if rows[column].nunique() > 1]
    notes = ["" if "name" in varying else f"The settings of {rows['name'].iloc[0]}.", gaps_note(rows)]
    lines = rows.groupby("sweep")["line"].nunique().max()
    if rows.groupby(SWEEP_OF_A_CASE).ngroups <= MOST_PANELS and lines <= MOST_LINES:
        return _panels_by_case(rows, canvas, varying, notes)
    return _grids(rows, canvas, varying, notes)


def _with_speeds(rows: pd.DataFrame) -> pd.DataFrame:
    """A program's result has no dtype, and is shown as the program reported it."""
    if rows["dtype"].notna().all():
        return with_rates(rows).assign(unit=unit_of(rows))
    value = rows["value"]
    ends = {end: rows[f"value_{end}"].fillna(value) for end in ["low", "high"]}
    return rows.assign(rate=value, unit=rows["unit"] + "; " + rows["better"] + " is better", **ends)


def _with_settings(rows: pd.DataFrame, x: str | None) -> pd.DataFrame:
    """For one sweep: each row's `value` of the `option` on the x axis, and a `line` for all else that sets it apart.

    By default that option is the one with the most values.
    """
    settings = {name: variant_of(name).setting for name in in_natural_order(rows["library"])}
    counts = pd.DataFrame(list(settings.values())).nunique()
    option = x if x in counts else str(counts.idxmax())
    library, first = rows["library"], rows.iloc[0]
    values = library.map({name: setting[str(option)] for name, setting in settings.items()})
    family, shown = (variant_of(first[column]).family for column in ["library", "display_name"])
    return rows.assign(
        name=first["sweep"].replace(family, shown, 1),
        rank=library.map({name: rank for rank, name in enumerate(settings)}),
        setting=library.map({name: " ".join(map("=".join, setting.items())) for name, setting in settings.items()}),
        option=option,
        value=values,
        line=[name.replace(f"[{option}={value}]", "") for name, value in zip(rows["contender"], values, strict=True)],
    )


def _verdict(rows: pd.DataFrame) -> str:
    if rows["won"].any():
        return f"{rows.loc[rows['won'], 'setting'].iloc[0]} is best"
    tied = rows[rows["tied"]].sort_values("share", ascending=False, kind="stable")["setting"]
    if tied.empty:
        return "no result" if results_in(rows).empty else f"only {results_in(rows)['setting'].iloc[0]} ran"
    return f"{' and '.join(tied)} tie" if len(tied) == 2 else f"{tied.iloc[0]} ties with {len(tied) - 1} others"


def _panels_by_case(rows: pd.DataFrame, canvas: Canvas, varying: list[str], notes: list[str]) -> Drawing:
    headings = rows.assign(case=rows["case"].map(typeset))[["case", *varying]].agg(", ".join, axis=1)
    rows = rows.assign(panel=headings + ": " + rows["verdict"], _series=rows["line"], _starred=starred(rows))
    most_points = rows.groupby("panel").size().max()
    columns = canvas.columns(rows["panel"].nunique(), max(NARROWEST, AXIS_WIDTH + 7 * most_points))
    looks = plain_looks(in_natural_order(rows["line"]))
    legend, panels = Legend(looks).explaining(rows, _keys(rows)), {}
    for name, panel_rows in by_panel(rows):
        sweep_rows = rows[rows["sweep"] == panel_rows["sweep"].iloc[0]]
        values, lines = in_natural_order(sweep_rows["value"]), in_natural_order(sweep_rows["line"])
        lanes = (panel_rows["line"].map(lines.index) - (len(lines) - 1) / 2) * 0.5 / len(lines)
        rows.loc[panel_rows.index, "_x"] = panel_rows["value"].map(values.index) + lanes
        title = canvas.figure.x_title or sweep_rows["option"].iloc[0]
        x = at(named_axis(title, values, **_slant(values, canvas.panel_width(columns))), "_x")
        is_joined = all(number_in(value) is not None for value in values)
        layers = _layers(x, legend, panel_rows if panel_rows["_gap"].isna().any() else sweep_rows, is_joined, canvas)
        panels[name] = panel(*layers, height=min(100, canvas.panel_height(columns)))
    data = data_of(rows, *COLUMNS, "option", "value", "line", "_x", "_starred")
    return Drawing("Sweep", data, panels, columns, [*notes, "Whiskers show 95% intervals."], legend.labels)


def _layers(x: Spec, legend: Legend, rows: pd.DataFrame, is_joined: bool, canvas: Canvas) -> list[Spec]:
    """One case's speeds with their intervals, an arrow over the best, and a mark on the axis for each gap."""
    results = results_in(rows)
    least, most = reach(results["rate"], results["low"], results["high"])
    y = value_axis(canvas.figure.y_title or results["unit"].iloc[0], canvas.figure.scale, [least, 1.15 * most])
    y = with_room_below(y, 0.1) if len(results) < len(rows) else y
    middle, top = {"x": x, "y": at(y, "rate")}, {"x": x, "y": at(y, "high")}
    gaps = legend.gaps({"x": x, "y": at(y, "_floor")})
    for marks in gaps:
        marks["transform"].append({"calculate": repr(value_at(y, 0.06)), "as": "_floor"})
    return [
        *(legend.lines(middle, "true") if is_joined else []),
        legend.whiskers({"x": x, "y": at(y, "low"), "y2": {"field": "high"}}),
        legend.markers(middle),
        *legend.stars(middle),
        *legend.keyed(BEST, top, "datum.won", yOffset=-7),
        *legend.keyed(TIED, top, "datum.tied", yOffset=-7),
        *gaps,
    ]


def _grids(rows: pd.DataFrame, canvas: Canvas, varying: list[str], notes: list[str]) -> Drawing:
    """One grid for each sweep and place, shaded by each setting's speed as a share of the case's best."""
    cases = list(rows.sort_values("position")["case"].unique())
    stride = -(-len(cases) // MOST_ROWS)
    rows = rows.assign(
        panel=rows[varying].agg(", ".join, axis=1) if varying else "",
        _shown=rows["case"].isin(cases[::stride]),
        _series=rows["_gap"].fillna(rows["won"].map({True: BEST, False: TIED})),
        _label=rows["case"].map(typeset),
        # What sets a build apart stays beside the setting.
        _column=rows["setting"] + rows["contender"].str.extract(r"\]([^\]]*)$")[0].fillna(""),
    )
    legend = Legend({}).explaining(rows.assign(panel=rows.index), _keys(rows))
    shade = {
        "field": "share",
        "type": "quantitative",
        "title": "Speed against the best setting",
        "scale": {"domain": [0, 1], "range": ["#ffffff", "#dcecf7", "#56B4E9"], "interpolate": "rgb"},
        "legend": {"format": "%", "gradientThickness": 6, "gradientLength": 100},
    }
    margin, panels = sum(max(map(text_width, rows[column].unique())) + 5 for column in ["_label", "verdict"]), {}
    for name, panel_rows in by_panel(rows):
        settings = list(panel_rows.sort_values("rank")["_column"].unique())
        labels = list(panel_rows.loc[panel_rows["_shown"], "_label"].unique())
        x = _bands("_column", settings, _slant(settings, canvas.panel_width(1, margin)))
        cell = {"x": x, "y": _bands("_label", labels, {"ticks": False, "domain": False, "labelPadding": 3})}
        verdict = {"x": x | {"bandPosition": 1}, "y": cell["y"], "text": {"field": "verdict"}}
        verdicts = layer("text", verdict, "datum._shown", align="left", dx=4)
        verdicts["transform"] += [
            {"aggregate": [{"op": "count", "as": "count"}], "groupby": ["_label", "verdict"]},
            {"calculate": json.dumps(settings[-1]), "as": "_column"},
        ]
        panels[name] = panel(
            layer("rect", cell | {"color": shade}, f"datum._shown && {IS_RESULT}", stroke="white", strokeWidth=0.5),
            legend.markers(cell, "datum._shown && (datum.won || datum.tied || isValid(datum._gap))"),
            verdicts,
            height=LINE * len(labels),
        )
    footnote = f"This is one in {stride} of the {len(cases)} cases; the figure's CSV has all." if stride > 1 else ""
    data = data_of(rows, *COLUMNS, "setting", "share", "verdict", "_shown", "_label", "_column")
    return Drawing("Sweep", data, panels, 1, notes, legend.labels, footnote, margin)


def _keys(rows: pd.DataFrame) -> dict[str, str]:
    return {key: KEYS[key] for key, column in [(BEST, "won"), (TIED, "tied")] if rows[column].any()}


def _bands(column: str, values: list[str], axis: Spec) -> Spec:
    scale = {"type": "band", "domain": values, "padding": 0}
    return {"field": column, "type": "nominal", "title": None, "scale": scale, "axis": axis}


def _slant(labels: list[str], width: float) -> Spec:
    """Labels are slanted if they would not fit side by side."""
    if len(labels) * (max(map(text_width, labels)) + 2) <= width:
        return {"labelAngle": 0}
    return {"labelAngle": -45, "labelAlign": "right", "labelOverlap": len(labels) * LINE > width, "labelSeparation": 0}
