"""report.html: one file with no script, and nothing to fetch."""

import base64
from pathlib import Path

import jinja2
import pandas as pd

from gridmark.report import numbers
from gridmark.report.rankings import contests, shortfalls, with_places

# A browser is slow on longer tables, and summary.csv has every row.
MOST_ROWS = 5000


def write_page(suite: str, summary: pd.DataFrame, figures: Path, out: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "" if pd.isna(value) else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        rounded=numbers.rounded, seconds=numbers.seconds, times=numbers.times, counted=numbers.counted
    )
    templates.filters["parameters"] = _parameters
    rows = with_places(summary)
    systems = rows[["place", "system", "device", "cpu", "memory_gib", "os", "governor"]]
    builds = rows[rows["version"].notna()][["place", "library", "version", "kernel", "driver", "build", "tuning"]]
    # Within a workload and dtype, the reverse order of names puts throughput before speed-up.
    drawings = sorted(sorted(figures.glob("*.svg"), reverse=True), key=lambda path: path.stem.rpartition("-")[0])
    page = templates.get_template("page.html").render(
        suite=suite,
        total=len(rows),
        verified=int((rows["status"] == "ok").sum()),
        noisy=int(rows["noisy"].sum()),
        dates=sorted({f"{rows['measured_at'].min():%Y-%m-%d}", f"{rows['measured_at'].max():%Y-%m-%d}"}),
        contests=list(contests(summary)),
        shortfalls=shortfalls(summary),
        figures={path.stem: base64.b64encode(path.read_bytes()).decode() for path in drawings},
        systems=systems.drop_duplicates().itertuples(),
        builds=builds.drop_duplicates().sort_values(["place", "library"]).itertuples(),
        results={place: list(own.itertuples()) for place, own in rows.head(MOST_ROWS).groupby("place")},
        most_rows=MOST_ROWS,
    )
    out.write_text(page, encoding="utf-8")


def _parameters(tuning: str | float) -> str:
    """The JSON of a tuning as people read it: `float32: depth=256 streams=4`."""
    text = tuning if isinstance(tuning, str) else ""
    for old, new in [(": {", ":{"), (": ", "="), ("}, ", "; "), (", ", " "), (":{", ": ")]:
        text = text.replace(old, new)
    return text.replace('"', "").strip("{}")
