"""From a drawing to a whole Vega-Lite spec, and from that to images of the size that was asked for."""

import io
import json
import re
from pathlib import Path

import altair as alt
import pikepdf
import vl_convert

from gridmark.analysis.places import UNVERIFIED
from gridmark.config.figure_kinds import Figure
from gridmark.report.gaps import results_in
from gridmark.report.style import CONFIG, INK, PANEL_SPACING, TYPE, Canvas, Drawing, Spec, text_width, wrapped

PNG_DOTS_PER_INCH = 300
# What a legend's entry takes besides its label.
SYMBOL_WIDTH, ENTRY_SPACING = 11, 7
# How much narrower than asked a figure may be. Each attempt costs a rendering, so only declared ones are exact.
SLACK, DECLARED_SLACK = 0.08, 0.006


def notes_of(drawing: Drawing) -> str:
    """The sentences that a caption needs. They start with the place, unless the panels or the legend name it."""
    places = drawing.data["place"].unique() if "place" in drawing.data else []
    notes = [f"{places[0]}." if len(places) == 1 else "", *drawing.notes]
    if "noisy" in drawing.data and (results := results_in(drawing.data).dropna(subset="id"))["noisy"].any():
        notes.append(f"Results marked as noisy: {results['noisy'].sum():,} of {len(results):,}.")
    return " ".join(filter(None, notes))


def spec_of(drawing: Drawing, canvas: Canvas, title: str) -> Spec:
    """With no title the notes go too, as they belong in a paper's caption. The footnote and "unverified" stay."""
    figure, width = canvas.figure, canvas.panel_width(drawing.columns, drawing.margin)
    places = set(drawing.data.get("place", []))
    unverified = "".join(f"{place}." for place in places if len(places) == 1 and UNVERIFIED in place)
    panels = []
    for name, panel in drawing.panels.items():
        lines = wrapped(name, width + drawing.margin)
        heading = {"text": lines, "fontSize": TYPE, "fontWeight": "normal", "offset": 3, "frame": "bounds"}
        is_named = name and places != {name}
        own_rows = [{"filter": {"field": "panel", "equal": name}}]
        panels.append(
            {"transform": own_rows, **panel, "width": max(20, int(width))} | ({"title": heading} if is_named else {})
        )
    under_plots = figure.width - 8 - drawing.margin
    room = under_plots + (drawing.margin if drawing.columns == 1 else 0)
    columns, legend_width = _legend_shape(drawing.legend, room)
    # A legend starts under the first plot. With one column of plots, it may take the room under the axis too.
    anchor = {"anchor": "start" if legend_width <= under_plots else "end"}
    legend = {
        "columns": columns,
        "layout": {"expr": json.dumps(anchor)},
        "columnPadding": ENTRY_SPACING,
        "labelLimit": room - SYMBOL_WIDTH,
    }
    chart = alt.ConcatChart(
        data=alt.NamedData("rows"),
        columns=drawing.columns,
        spacing=PANEL_SPACING,
        config=CONFIG | {"legend": CONFIG["legend"] | legend},
    )
    # The panels and rows join it afterwards. Altair would check and copy each value, for longer than drawing takes.
    rows = json.loads(drawing.data.to_json(orient="records", double_precision=15))
    spec: Spec = chart.to_dict(validate=False) | {"concat": panels, "datasets": {"rows": rows}}
    if title:
        notes = f"{notes_of(drawing)} {drawing.footnote}".strip()
        spec["title"] = {
            "text": wrapped(title, 0.8 * figure.width),
            "subtitle": wrapped(notes, 0.97 * figure.width),
            "offset": 6,
        }
    elif footnote := " ".join(filter(None, [unverified, drawing.footnote])):
        style = {"orient": "bottom", "fontSize": TYPE, "fontWeight": "normal", "color": INK, "offset": 3}
        spec["title"] = {"text": wrapped(footnote, 0.97 * figure.width), **style}
    return spec


def _legend_shape(labels: list[str], room: float) -> tuple[int, float]:
    """The columns and width of the legend that fits with the fewest rows."""
    widths = [SYMBOL_WIDTH + text_width(label) + ENTRY_SPACING for label in labels]
    for columns in sorted({-(-len(labels) // rows) for rows in range(1, len(labels))}, reverse=True):
        if (width := sum(max(widths[column::columns]) for column in range(columns)) - ENTRY_SPACING) <= room:
            return columns, width
    return 1, max(widths, default=0)


def fitted(spec: Spec, figure: Figure) -> str:
    """Render as SVG at the figure's size. Axes and titles are measured by rendering, and the panels then resized."""
    panels, columns = spec["concat"], spec["columns"]
    rows, slack = -(-len(panels) // columns), figure.width * (DECLARED_SLACK if figure.name else SLACK) + columns
    for attempt in range(4):
        svg: str = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
        width, height = map(float, re.findall(r' (?:width|height)="([\d.]+)"', svg)[:2])
        spare_width, spare_height = figure.width - width, (figure.height or height) - height
        if attempt == 3 or (0 <= spare_width <= slack and 0 <= spare_height <= rows):
            break
        for panel in panels:
            panel["width"] = max(20, int(panel["width"] + spare_width / columns))
            panel["height"] = max(20, int(panel["height"] + spare_height / rows)) if figure.height else panel["height"]
    return svg


def write_images(svg: str, folder: Path, name: str) -> None:
    (folder / f"{name}.svg").write_text(svg, encoding="utf-8")
    # The renderer writes a PDF's dictionaries in a different order each time. Saving it again sorts them.
    pikepdf.open(io.BytesIO(vl_convert.svg_to_pdf(svg))).save(folder / f"{name}.pdf", deterministic_id=True)
    (folder / f"{name}.png").write_bytes(vl_convert.svg_to_png(svg, ppi=PNG_DOTS_PER_INCH))
