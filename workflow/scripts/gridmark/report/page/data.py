"""The data that the page's script reads. Each block is unpacked only when it is needed."""

import json
import string
import unicodedata
from pathlib import Path
from typing import Any

import pandas as pd

from gridmark.analysis.comparisons import facts_of
from gridmark.report.latex import latex_text
from gridmark.report.looks import Looks
from gridmark.report.markup import LONG_TABLE
from gridmark.report.page.columns import DETAILS, columns_of, with_page_columns
from gridmark.report.page.packing import SAMPLE_STEPS, packed_samples, stored_ratios
from gridmark.report.vega import vega_script

# Besides the results' own text, the script writes these into tables.
SYMBOLS = string.printable + "×µ–"


def blocks_of(history: pd.DataFrame, samples: pd.DataFrame, figures: Path) -> dict[str, bytes]:
    rows = with_page_columns(history)
    listing = json.loads(index.read_bytes()) if (index := figures / "index.json").exists() else []
    places, facts = facts_of(history[history["is_current"]])
    results: dict[str, Any] = {
        "rows": columns_of(rows),
        "details": DETAILS,
        "sampleSteps": SAMPLE_STEPS,
        "colours": {library: colour for library, (colour, _) in Looks(history).looks.items()},
        "places": places,
        "facts": [fact._asdict() for fact in facts],
        "figures": listing,
    }
    results["latex"] = {"characters": _latex_characters(results["rows"]["texts"], facts), "longTable": LONG_TABLE}
    blocks = {
        "results": _json(results),
        "ratios": stored_ratios(rows),
        "samples": packed_samples(rows, samples),
    }
    if listing:
        positions = {result: position for position, result in enumerate(rows["id"])}
        parts = [_figure(figures / f"{figure['name']}.vl.json", positions) for figure in listing]
        blocks |= {f"figure-{index}": _json(spec) for index, (spec, _) in enumerate(parts)}
        blocks |= {"sources": _json([sources for _, sources in parts]), "vega": vega_script()}
    return blocks


def _figure(path: Path, positions: dict[str, int]) -> tuple[dict[str, Any], list[list[int]]]:
    """A figure's spec with its data by column, and for each row of that the positions of the results that it shows."""
    spec = json.loads(path.read_bytes())
    rows = spec["datasets"].pop("rows")
    sources = [[positions[result] for result in row.get("ids") or filter(None, [row.get("id")])] for row in rows]
    columns = {name: [_short(row[name]) for row in rows] for name in rows[0] if name not in ("id", "ids")}
    return {"spec": spec, "columns": columns}, sources


def _short(value: object) -> object:
    return float(f"{value:.6g}") if isinstance(value, float) and not value.is_integer() else value


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def _latex_characters(texts: dict[str, Any], facts: object) -> dict[str, str]:
    """How LaTeX writes each character that a downloaded table can hold, if not as itself."""
    text = json.dumps([[values for _, values in texts.values()], facts], ensure_ascii=False)
    characters = sorted(set(unicodedata.normalize("NFC", text + SYMBOLS)))
    return {char: latex_text(char) for char in characters if not char.isspace() and latex_text(char) != char}
