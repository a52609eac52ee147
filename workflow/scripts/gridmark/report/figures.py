"""Each kind of figure, for each workload and dtype, as PDF, SVG and PNG. Systems are stacked within a figure."""

from collections.abc import Iterator
from pathlib import Path

import altair as alt
import pandas as pd
import vl_convert

from gridmark.report import speedup, throughput, winners
from gridmark.report.rankings import Contest, contests
from gridmark.report.style import CONFIG, Look

# A kind is a module with TITLE, subtitle(contest) and draw(contest, look), which gives None if it has nothing to show.
KINDS = {"throughput": throughput, "speedup": speedup, "winners": winners}
PNG_SCALE = 2


def charts(summary: pd.DataFrame) -> Iterator[tuple[str, alt.VConcatChart]]:
    look = Look(summary["library"])
    by_work: dict[tuple[str, str], list[Contest]] = {}
    for contest in contests(summary):
        by_work.setdefault((contest.workload, contest.dtype), []).append(contest)
    for (workload, dtype), places in by_work.items():
        for name, kind in KINDS.items():
            panels = [
                chart.properties(
                    title=alt.Title(
                        f"{kind.TITLE}: {workload} {dtype} on {each.place}",
                        subtitle=kind.subtitle(each),
                    )
                )
                for each in places
                if (chart := kind.draw(each, look)) is not None
            ]
            if panels:
                stacked = alt.vconcat(*panels, spacing=30).resolve_scale(color="independent", shape="independent")
                yield f"{workload}-{dtype}-{name}", stacked.configure(**CONFIG)


def write_figures(summary: pd.DataFrame, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    alt.data_transformers.disable_max_rows()
    for name, chart in charts(summary):
        svg = vl_convert.vegalite_to_svg(chart.to_dict(validate=False), allowed_base_urls=[])
        (folder / f"{name}.svg").write_text(svg, encoding="utf-8")
        (folder / f"{name}.pdf").write_bytes(vl_convert.svg_to_pdf(svg))
        (folder / f"{name}.png").write_bytes(vl_convert.svg_to_png(svg, scale=PNG_SCALE))
