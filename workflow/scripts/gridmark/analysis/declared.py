"""Carries what a suite declares to the report: how libraries are shown, and its own figures and tables."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from gridmark.analysis.places import is_imported
from gridmark.base.variants import natural_key, variant_of
from gridmark.config.display import Display
from gridmark.config.figure_kinds import DeclaredTable, Figure
from gridmark.libraries import built_in_libraries

# The history's columns that say how a row's library is shown. `colour` and `marker` are missing unless the suite
# sets them.
DISPLAY = ["display_name", "display_order", "colour", "marker", "highlight"]
DECLARED_KEY = b"gridmark_declared"


def with_display(rows: pd.DataFrame, display: Display) -> pd.DataFrame:
    """Add `DISPLAY`. By default the user's own libraries are highlighted, and stand first."""
    measured, built_in = set(rows.loc[~is_imported(rows), "library"]), built_in_libraries()
    styles = {library: display.style_of(library) for library in rows["library"].unique()}
    is_own = {library: library in measured and variant_of(library).family not in built_in for library in styles}
    # Once the suite highlights any library, it has made the whole choice.
    is_chosen = any(style.highlight for style in styles.values())
    highlight = {
        library: bool(style.highlight if is_chosen or style.highlight is not None else is_own[library])
        for library, style in styles.items()
    }
    in_order = sorted(styles, key=lambda name: (display.rank_of(name), not highlight[name], natural_key(name), name))
    library = rows["library"]
    return rows.assign(
        display_name=library.map({name: style.name or name for name, style in styles.items()}).astype("str"),
        display_order=library.map({name: rank for rank, name in enumerate(in_order)}).astype(int),
        colour=library.map({name: style.colour for name, style in styles.items()}).astype("str"),
        marker=library.map({name: style.marker for name, style in styles.items()}).astype("str"),
        highlight=library.map(highlight).astype(bool),
    )


def declared_metadata(figures: Sequence[Figure], tables: Sequence[DeclaredTable]) -> dict[bytes, str]:
    """For the history's Parquet file, so that the jobs after it need no suite."""
    return {DECLARED_KEY: json.dumps([list(map(asdict, figures)), list(map(asdict, tables))])}


def declared_in(history: Path) -> tuple[list[Figure], list[DeclaredTable]]:
    figures, tables = json.loads(pq.read_metadata(history).metadata[DECLARED_KEY])
    return [Figure(**figure) for figure in figures], [DeclaredTable(**table) for table in tables]
