"""Narrows rows to those that a declared figure or table, or `gridmark show`, asks for."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gridmark.base.spelling import plain
from gridmark.base.variants import selects


def chosen(rows: pd.DataFrame, wanted: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The rows that have one of the wanted values in each column. The values are as `plain` gives them."""
    for column, values in wanted.items():
        if column not in rows:
            return rows[:0]
        present = rows[column].dropna().unique()
        if column == "library":
            rows = rows[rows[column].isin([name for name in present if any(selects(value, name) for value in values)])]
        else:
            rows = rows[rows[column].isin([value for value in present if plain(value) in values])]
    return rows
