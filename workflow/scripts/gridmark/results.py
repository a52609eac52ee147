"""A results folder as DataFrames, for your own analysis. docs/results.md describes the columns."""

from pathlib import Path

import pandas as pd

from gridmark.analysis.selection import Selection
from gridmark.analysis.summary import current_of, history_of
from gridmark.analysis.visits import samples_of
from gridmark.base.errors import InputError
from gridmark.config import whole_store
from gridmark.store import Store
from gridmark.store.files import store_in

__all__ = ["load_samples", "load_summary"]


def load_summary(results: str | Path = "results", history: bool = False) -> pd.DataFrame:
    """The newest result of each case, system, thread count and library; with `history`, of each build too."""
    rows = history_of(everything_in(results))
    return rows if history else current_of(rows)


def load_samples(results: str | Path = "results") -> pd.DataFrame:
    """Every sample of those results: its `id`, `round`, `calls`, `seconds` per call and `busy_cpus`."""
    return samples_of(everything_in(results).read())


def everything_in(results: str | Path) -> Selection:
    """Select the whole store of a results folder."""
    if not (store := Store(store_in(Path(results)))).newest:
        raise InputError(f"{store.folder} holds no result")
    return Selection(whole_store(), store)
