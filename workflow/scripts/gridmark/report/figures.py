"""Chooses the figures for a summary, and writes each as PDF, SVG and PNG, with its data and Vega-Lite spec."""

import importlib
import io
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import altair as alt
import pandas as pd
import pikepdf
import vl_convert

from gridmark.analysis.cases import workload_of
from gridmark.analysis.places import UNVERIFIED, with_places
from gridmark.analysis.speedups import with_speedups
from gridmark.base.errors import say
from gridmark.base.spelling import plain
from gridmark.base.spreadsheets import write_csv
from gridmark.base.variants import selects
from gridmark.config.figure_kinds import CAPTIONS, Figure
from gridmark.report.looks import Looks
from gridmark.report.style import AXIS_WIDTH, CONFIG, LETTER, TYPE, Canvas, Drawing, wrapped

PNG_DOTS_PER_POINT = 300 / 72
PANEL_SPACING = 12


class Drawn(NamedTuple):
    name: str
    spec: dict[str, Any]
    data: pd.DataFrame
    figure: Figure
    columns: int


def write_figures(summary: pd.DataFrame, folder: Path, declared: Sequence[Figure] = ()) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for drawn in drawings(summary, declared):
        svg = _fitted(drawn)
        (folder / f"{drawn.name}.svg").write_text(svg, encoding="utf-8")
        # The renderer writes a PDF's dictionaries in a different order each time. Saving it again sorts them.
        pikepdf.open(io.BytesIO(vl_convert.svg_to_pdf(svg))).save(folder / f"{drawn.name}.pdf", deterministic_id=True)
        (folder / f"{drawn.name}.png").write_bytes(vl_convert.svg_to_png(svg, ppi=72 * PNG_DOTS_PER_POINT))
        (folder / f"{drawn.name}.vl.json").write_text(json.dumps(drawn.spec), encoding="utf-8")
        write_csv(drawn.data.drop(columns="label", errors="ignore"), folder / f"{drawn.name}.csv")


def drawings(summary: pd.DataFrame, declared: Sequence[Figure] = ()) -> Iterator[Drawn]:
    """Yield the figures that the suite declares, which have names, and then the default ones."""
    alt.utils.schemapi.disable_debug_mode()  # debug mode validates thousands of objects one by one
    looks, attempted = Looks(summary["library"]), with_places(summary)
    passed = attempted[(attempted["status"] == "ok") & attempted["dtype"].notna()]
    for figure in [*declared, *map(Figure, CAPTIONS)]:
        rows = attempted if figure.kind == "sweep" else passed
        kind = importlib.import_module(f"gridmark.report.kinds.{figure.kind}")
        is_drawn = False
        chosen = _chosen(with_speedups(rows, figure.baseline) if figure.baseline else rows, figure)
        groups = chosen.groupby(["workload"] if figure.kind == "accuracy" else ["workload", "dtype"], dropna=False)
        for keys, group in groups:
            if not figure.name and not _is_drawn_by_default(figure.kind, group):
                continue
            drawing = kind.draw(group, Canvas(figure.width, looks))
            if not drawing:
                continue
            is_drawn = True
            subject = [str(key) for key in keys if pd.notna(key)]
            name = _file_stem(figure, subject, len(groups))
            yield Drawn(name, _spec(drawing, figure, " ".join(subject)), drawing.data, figure, drawing.columns)
        if figure.name and not is_drawn:
            say(f"no stored result gives the figure {figure.name} anything to show")


def _chosen(rows: pd.DataFrame, figure: Figure) -> pd.DataFrame:
    for column, values in figure.filter.items():
        if column == "library":
            rows = rows[rows[column].isin([name for name in set(rows[column]) if _is_among(name, values)])]
        else:
            rows = rows[rows[column].astype(object).map(plain).isin(values)] if column in rows else rows[:0]
    return rows


def _is_among(library: str, selectors: Sequence[str]) -> bool:
    return any(selects(selector, library) for selector in selectors)


def _is_drawn_by_default(kind: str, rows: pd.DataFrame) -> bool:
    workload = workload_of(rows)
    is_about_latency = workload.unit in ("s", "items/s")
    match kind:
        case "throughput":
            return not is_about_latency
        case "latency":
            return is_about_latency
        case "accuracy":
            return rows["dtype"].nunique() > 1
        case "costs":
            ran_on_accelerator = rows["verified"] & (rows["hardware"] != rows["cpu"])
            return workload.is_slow_to_prepare or bool(ran_on_accelerator.any())
        case _:
            return True


def _file_stem(figure: Figure, subject: list[str], groups: int) -> str:
    """A named figure has its workload and dtype in the file name only if it is drawn for several."""
    parts = [figure.name, figure.kind] if figure.name and groups == 1 else [figure.name, *subject, figure.kind]
    return "-".join(filter(None, parts))


def _spec(drawing: Drawing, figure: Figure, subject: str) -> dict[str, Any]:
    width = figure.width / drawing.columns - AXIS_WIDTH
    panels = []
    for name, panel in drawing.panels.items():
        heading = alt.Title(
            wrapped(name, width + AXIS_WIDTH / 2), fontSize=TYPE, fontWeight="normal", offset=3, frame="bounds"
        )
        is_named = name and (len(drawing.panels) > 1 or figure.title != "" or UNVERIFIED in name)
        panel = panel.transform_filter(alt.FieldEqualPredicate(field="panel", equal=name))
        panels.append(panel.properties(width=width, **{"title": heading} if is_named else {}))
    chart = alt.ConcatChart(concat=panels, data=alt.NamedData("rows"), columns=drawing.columns, spacing=PANEL_SPACING)
    title = f"{drawing.title}: {subject}" if figure.title is None else figure.title
    heading = alt.Title(
        wrapped(title, 0.85 * figure.width), subtitle=wrapped(" ".join(drawing.notes), figure.width), offset=6
    )
    longest = drawing.data[drawing.legend].str.len().max() if drawing.legend else 0
    legend = {
        "columns": max(1, int((figure.width - AXIS_WIDTH) // (LETTER * longest + 22))),
        "labelLimit": figure.width - 70,
    }
    spec = (
        chart.properties(title=heading)
        .configure(**CONFIG | {"legend": CONFIG["legend"] | legend})
        .to_dict(validate=False)
    )
    if not title:  # with no title, the notes go too: they belong in the paper's caption
        del spec["title"]
    rows = json.loads(drawing.data.to_json(orient="records", double_precision=15))
    return dict(spec) | {"datasets": spec.get("datasets", {}) | {"rows": rows}}


def _fitted(drawn: Drawn) -> str:
    """Render as SVG at the figure's size. Axes and titles are measured by rendering, and the panels then resized."""
    figure, panels = drawn.figure, drawn.spec["concat"]
    rows = -(-len(panels) // drawn.columns)
    for _ in range(3):
        svg = vl_convert.vegalite_to_svg(drawn.spec, allowed_base_urls=[])
        width, height = map(float, re.findall(r' (?:width|height)="([\d.]+)"', svg)[:2])
        spare = {"width": (figure.width - width) / drawn.columns, "height": ((figure.height or height) - height) / rows}
        if all(0 <= length < 1.5 for length in spare.values()):
            break
        for panel in panels:
            panel |= {side: max(20, int(panel[side] + length)) for side, length in spare.items()}
    return svg
