"""A labelled bar for each result, in a panel for each case. It is for figures of few cases, and needs no legend."""

import pandas as pd

from gridmark.report.axes import LONGEST_REACH, linear_axis, named_axis
from gridmark.report.gaps import FAILED, gaps_note, results_in
from gridmark.report.layouts import layout_of
from gridmark.report.marks import IS_GAP, IS_RESULT, Legend, at, data_of, guide, layer, panel, starred
from gridmark.report.plots import Quantity, plot
from gridmark.report.style import INK, LINE, Canvas, Drawing, by_panel, text_width, typeset, with_panels, wrapped

WIDEST_NAME, LEAST_BARS_WIDTH = 160, 60


def bars(
    title: str, rows: pd.DataFrame, quantity: Quantity, canvas: Canvas, legend: Legend, kept: list[str]
) -> Drawing:
    """A sole series gets one panel for all cases, since each bar would otherwise fill its own scale."""
    value, low, high = quantity.columns
    rows = rows if "_series" in rows else rows.assign(_series=rows["contender"])
    cases = rows["case"].map(typeset)
    is_alone = len(legend.series) == 1 and rows["case"].nunique() > 1
    if is_alone:
        rows = with_panels(rows, rows["_series"]).assign(_name=cases)
    else:
        rows = rows.assign(_name=rows["_series"])
        rows = with_panels(rows, cases) if rows["panel"].eq(rows["place"]).all() else rows.assign(panel=cases)
    rank = rows["_series"].map({name: index for index, name in enumerate(legend.series)})
    rows = rows.assign(
        _rank=rank,
        _panel=pd.factorize(rows["panel"])[0],
        _name=rows["_name"].map(lambda name: "\n".join(wrapped(name, min(WIDEST_NAME, 0.48 * canvas.width)))),
        _text=(rows[value].map(quantity.text) + starred(rows).map({True: "*", False: ""})).where(
            rows["_gap"].isna(), rows["_gap"].mask(rows["_gap"] == FAILED, FAILED + " (" + rows["status"] + ")")
        ),
    ).sort_values(["_panel", "_rank"], kind="stable")
    data = data_of(rows, *kept, *quantity.columns, "_name", "_text")
    # Cut off a very wide interval, which would otherwise shrink all the bars.
    longest = data.groupby("panel")[value].transform("max")
    end = data[high].fillna(data[value]).clip(upper=LONGEST_REACH * longest)
    data = data.assign(_end=end.fillna(0), _row=data.groupby("panel").cumcount())

    names, numbers = (max(map(text_width, texts)) + 4 for texts in (data["_name"], results_in(data)["_text"]))
    columns = canvas.columns(data["panel"].nunique(), names + numbers + LEAST_BARS_WIDTH)
    width, step = canvas.panel_width(columns, names), LINE * (data["_name"].str.count("\n").max() + 1) + 1.5
    panels = {}
    for name, panel_rows in by_panel(data):
        level = panel_rows[quantity.guide].fillna(0).max() if quantity.guide else 0
        x = linear_axis(None, [(max(panel_rows["_end"].max(), level) or 1) / max(0.2, 1 - numbers / width) / 1.08])
        weights = ["bold" if series in legend.highlighted else "normal" for series in panel_rows["_series"]]
        y = named_axis(None, list(panel_rows["_name"]), True, labelFontWeight={"expr": f"{weights}[datum.value]"})
        # A number that the dashed line would cross starts after it.
        is_crossed = panel_rows["_end"].between(level - x["scale"]["domain"][1] * numbers / width, level)
        data.loc[panel_rows.index, "_start"] = panel_rows["_end"].mask(is_crossed, level)
        x, row = x | {"axis": None}, {"y": at(y, "_row")}
        span = {"x": at(x, value), "x2": {"datum": 0}}
        panels[name] = panel(
            layer(
                "bar",
                row | span | {"fill": legend.colour() | {"legend": None}},
                IS_RESULT,
                height=7,
                orient="horizontal",
                opacity=0.85,
            ),
            *([guide({"x": level}, x=x)] if level else []),
            layer("rule", row | {"x": at(x, low), "x2": {"field": "_end"}}, IS_RESULT, strokeWidth=0.7),
            *(
                layer(
                    "text", row | {"x": at(x, "_start"), "text": {"field": "_text"}}, where, align="left", dx=2, **style
                )
                for where, style in [(IS_RESULT, {}), (IS_GAP, {"fontStyle": "italic", "color": INK})]
            ),
            height=len(panel_rows) * step,
        )
    notes = ["Bars start at zero, on a scale for each panel." if len(panels) > 1 else ""]
    if (data[low] < data[high]).any():
        notes.append(f"Whiskers show 95% intervals{'; the longest are cut off' if (end < data[high]).any() else ''}.")
    keys = [f"Dashed line: {quantity.guide_key}."] if quantity.guide and data[quantity.guide].notna().any() else []
    footnote = " ".join([*keys, *(["* is noisy."] if starred(data).any() else [])])
    return Drawing(title, data, panels, columns, [*notes, gaps_note(rows)], [], footnote, names)


def plot_or_bars(
    title: str, rows: pd.DataFrame, quantity: Quantity, canvas: Canvas, legend: Legend, kept: list[str]
) -> Drawing:
    """A single case has nothing to put on an x axis."""
    if rows["case"].nunique() == 1:
        return bars(title, rows, quantity, canvas, legend, kept)
    return plot(title, rows, quantity, canvas, layout_of(rows, canvas, len(legend.series)), legend, kept)
