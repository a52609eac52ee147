"""Writes report.html, a single self-contained file."""

import base64
import hashlib
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd

from gridmark.analysis.comparisons import facts_of, histories
from gridmark.analysis.places import is_imported, is_reported
from gridmark.analysis.rankings import contests
from gridmark.analysis.shortfalls import shortfalls
from gridmark.base import numbers
from gridmark.base.errors import NOT_RUN
from gridmark.config.figure_kinds import CAPTIONS
from gridmark.report.looks import Looks
from gridmark.report.methods import methods
from gridmark.report.page_data import page_data

FOLDER = Path(__file__).parent
# Browsers are slow on larger SVG files, so the PNG is embedded instead.
LARGEST_SVG_BYTES = 400_000


class Picture(NamedTuple):
    name: str
    address: str
    caption: str
    workload: str
    dtype: str


def write_page(suite: str, history: pd.DataFrame, samples: pd.DataFrame, figures: Path, out: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(times=numbers.times, seconds=numbers.seconds, counted=numbers.counted)
    templates.filters.update(plus_minus=lambda interval: numbers.plus_minus(*numbers.supported(*interval)))
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    rows, script = history[history["is_current"]], (FOLDER / "page.js").read_text(encoding="utf-8")
    is_ok = rows["status"] == "ok"
    places, facts = facts_of(rows)
    dates = rows.loc[rows["verified"], "measured_at"].dt.strftime("%Y-%m-%d")
    colours = {name: colour for name, (colour, _) in Looks(rows).looks.items()}
    page = templates.get_template("page.html").render(
        suite=suite,
        measured=int((rows["verified"] & ~rows["status"].isin(NOT_RUN)).sum()),
        verified=int((is_ok & rows["verified"]).sum()),
        reported=int((is_ok & is_reported(rows)).sum()),
        imported=int(is_imported(rows).sum()),
        noisy=int((rows["noisy"] & rows["verified"]).sum()),
        dates=sorted({dates.min(), dates.max()}) if len(dates) else [],
        choices={name: sorted(rows[name].dropna().unique()) for name in ["place", "library", "workload", "dtype"]},
        contests=list(contests(rows)),
        shortfalls=shortfalls(history),
        places=places,
        facts=facts,
        histories=list(histories(history)),
        pictures=_pictures(figures, rows),
        methods=methods(rows),
        data=page_data(rows, samples) | {"colours": colours},
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    out.write_text(page, encoding="utf-8")


def _pictures(folder: Path, rows: pd.DataFrame) -> list[Picture]:
    """The figures in `folder`: first those that the suite declares, then each workload's in the suite's order."""
    workloads, pictures = ["", *rows["workload"].unique()], []
    for path in sorted(folder.glob("*.svg")):
        first, *middle, kind = path.stem.split("-")
        shown, media = (
            (path, "svg+xml") if path.stat().st_size <= LARGEST_SVG_BYTES else (path.with_suffix(".png"), "png")
        )
        address = f"data:image/{media};base64,{base64.b64encode(shown.read_bytes()).decode()}"
        subject = (first, "".join(middle)) if first in workloads else ("", "")
        pictures.append(Picture(path.stem, address, CAPTIONS[kind], *subject))
    captions = list(CAPTIONS.values())
    return sorted(
        pictures,
        key=lambda picture: (workloads.index(picture.workload), picture.dtype or "~", captions.index(picture.caption)),
    )
