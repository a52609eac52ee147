"""Chooses the figures for a history, and writes each as PDF, SVG and PNG, with its data and Vega-Lite spec."""

import importlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gridmark.analysis.cases import workload_of
from gridmark.analysis.contenders import shown
from gridmark.analysis.filters import chosen
from gridmark.base.errors import say
from gridmark.base.spreadsheets import write_csv
from gridmark.base.variants import variant_of
from gridmark.config.figure_kinds import CAPTIONS, WIDTHS, Figure
from gridmark.report.gaps import entrants, results_in, with_gaps
from gridmark.report.latex import latex_text
from gridmark.report.looks import Looks
from gridmark.report.rendering import fitted, notes_of, spec_of, write_images
from gridmark.report.style import Canvas, Drawing, Spec

LISTING = "index.json"
# A default figure of so few cases is one column wide.
FEW_CASES = 2
# More variants of one library would bury the others, so only the sweep's own figure shows them all.
MOST_VARIANTS, VARIANTS_KEPT = 6, 3
CAPTIONS_PREAMBLE = r"""% \gridmarkcaption{NAME} says what a figure shows, where it was measured, and what it lacks.
\ProvideDocumentCommand{\gridmarkcaption}{m}{\ifcsname gridmarkcaption@\detokenize{#1}\endcsname
  \csname gridmarkcaption@\detokenize{#1}\endcsname\else\GenericError{}{gridmark has no figure \detokenize{#1}}{}{}\fi}
"""


class Drawn(NamedTuple):
    name: str
    spec: Spec
    data: pd.DataFrame
    figure: Figure


def write_figures(history: pd.DataFrame, folder: Path, declared: Sequence[Figure] = ()) -> None:
    """Also writes the list of the figures, in the order to show them, and their captions for LaTeX."""
    folder.mkdir(parents=True, exist_ok=True)
    listing, captions = [], [CAPTIONS_PREAMBLE]
    for name, spec, data, figure in drawings(history, declared):
        write_images(fitted(spec, figure), folder, name)
        (folder / f"{name}.vl.json").write_text(json.dumps(spec), encoding="utf-8")
        write_csv(
            data[[column for column in data.columns if column != "ids" and column[0] != "_"]], folder / f"{name}.csv"
        )
        listing.append({"name": name} | (about := spec["usermeta"]))
        text = latex_text(f"{about['caption']} {about['notes']}".strip())
        captions.append(rf"\expandafter\def\csname gridmarkcaption@\detokenize{{{name}}}\endcsname{{{text}}}" "\n")
    (folder / "captions.tex").write_text("".join(captions), encoding="utf-8")
    (folder / LISTING).write_text(json.dumps(listing, indent=1), encoding="utf-8")


def drawings(history: pd.DataFrame, declared: Sequence[Figure] = ()) -> Iterator[Drawn]:
    """Yield the figures that the suite declares, which have names, and then each workload's default ones."""
    rows = entrants(with_gaps(shown(history)))
    if rows.empty:
        return
    looks = Looks(rows)
    for figure in declared:
        groups = list(_groups(_rows_for(figure, rows), figure))
        found = [drawn for group in groups if (drawn := _drawn(figure, group, looks, is_only=len(groups) == 1))]
        if not found:
            say(f"no stored result gives the figure {figure.name} anything to show")
        yield from found
    for _, workload_rows in rows.groupby("workload", sort=False):
        defaults = [
            drawn
            for figure in map(Figure, CAPTIONS)
            for group in _groups(workload_rows, figure)
            if _is_drawn_by_default(figure.kind, group) and (drawn := _drawn(figure, group, looks))
        ]
        yield from sorted(defaults, key=lambda drawn: drawn.spec["usermeta"]["dtype"] or "~")


def _rows_for(figure: Figure, rows: pd.DataFrame) -> pd.DataFrame:
    """Those that pass the filter. A speed-up needs its baseline's too."""
    passed = chosen(rows, figure.filter)
    if figure.kind != "speedup":
        return passed
    is_baseline = rows["library"] == (figure.baseline or rows["baseline"])
    is_passed = pd.Series(rows.index.isin(passed.index), rows.index)
    return rows[is_passed | (is_baseline & is_passed.groupby([rows["place"], rows["case_id"]]).transform("any"))]


def _groups(rows: pd.DataFrame, figure: Figure) -> Iterator[pd.DataFrame]:
    """The rows of each figure of this kind. Only a sweep can show a program's results, which have no dtype."""
    rows = rows if figure.kind == "sweep" else rows[rows["dtype"].notna()]
    for _, group in rows.groupby(["workload"] if figure.kind == "accuracy" else ["workload", "dtype"], dropna=False):
        if group["_gap"].isna().any():
            yield group


def _drawn(figure: Figure, rows: pd.DataFrame, looks: Looks, is_only: bool = False) -> Drawn | None:
    """A named figure has its workload and dtype in the file name only if it is drawn for several."""
    if not figure.name and rows["case"].nunique() <= FEW_CASES and rows["place"].nunique() == 1:
        figure = replace(figure, width=WIDTHS["one-column"])
    kind = importlib.import_module(f"gridmark.report.kinds.{figure.kind}")
    rows, left_out = (
        (rows, "") if figure.kind in ("sweep", "systems", "winners") else _without_slow_variants(rows, figure)
    )
    drawing: Drawing | None = kind.draw(rows, canvas := Canvas(figure, looks))
    if not drawing:
        return None
    drawing = replace(drawing, footnote=f"{drawing.footnote} {left_out}".strip())
    workload, dtype = rows["workload"].iloc[0], "" if figure.kind == "accuracy" else rows["dtype"].fillna("").iloc[0]
    name = "-".join(filter(None, [figure.name, *([] if is_only else [workload, dtype]), figure.kind]))
    title = f"{drawing.title}: {workload} {dtype}".strip()
    about = {"kind": figure.kind, "workload": workload, "dtype": dtype, "declared": bool(figure.name)}
    about |= {"title": figure.title or title, "caption": CAPTIONS[figure.kind], "notes": notes_of(drawing)}
    spec = spec_of(drawing, canvas, title if figure.title is None else figure.title)
    return Drawn(name, spec | {"usermeta": about}, drawing.data, figure)


def _without_slow_variants(rows: pd.DataFrame, figure: Figure) -> tuple[pd.DataFrame, str]:
    """Keep the quickest few variants of a long sweep, and the baseline, unless the author has chosen. Says so."""
    names = pd.Series(rows["library"].unique())
    if "library" in figure.filter or len(names) <= MOST_VARIANTS:
        return rows, ""
    results = results_in(rows)
    shares = results.groupby(["place", "case"])["median_s"].transform("min") / results["median_s"]
    merit = shares.groupby(results["library"]).sum().reindex(names, fill_value=0)
    families = merit.groupby(lambda name: variant_of(name).family)
    is_slow = (families.transform("size") > MOST_VARIANTS) & (families.rank("first", ascending=False) > VARIANTS_KEPT)
    slow = set(merit.index[is_slow]) - {figure.baseline, *rows["baseline"].dropna()}
    note = f"{len(slow)} slower variants are only in the sweep's figure." if slow else ""
    return rows[~rows["library"].isin(slow)], note


def _is_drawn_by_default(kind: str, rows: pd.DataFrame) -> bool:
    workload = workload_of(rows)
    is_about_latency = workload.unit in ("s", "items/s")
    match kind:
        case "throughput":
            return not is_about_latency
        case "latency":
            return is_about_latency
        case "accuracy":
            return results_in(rows)["dtype"].nunique() > 1
        case "costs":
            ran_on_accelerator = rows["verified"] & (rows["hardware"] != rows["cpu"])
            return workload.is_slow_to_prepare or bool(ran_on_accelerator.any())
        case _:
            return True
