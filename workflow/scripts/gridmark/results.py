"""A results folder as DataFrames, for your own analysis. docs/results.md describes the columns."""

from pathlib import Path

import pandas as pd

from gridmark.config import whole_store
from gridmark.errors import InputError
from gridmark.plan import Plan, make_plan
from gridmark.store import Store, store_in
from gridmark.summary import history_of, samples_of, summarise

__all__ = ["load_samples", "load_summary"]


def load_summary(results: str | Path = "results", history: bool = False) -> pd.DataFrame:
    """The newest result of each case, system, thread count and library; with `history`, of each build too."""
    return (history_of if history else summarise)(_plan(results))


def load_samples(results: str | Path = "results") -> pd.DataFrame:
    """Every sample of those results: its `id`, `round`, `calls` and `seconds` per call."""
    plan = _plan(results)
    return samples_of(plan.store.read(plan.store.newest.values()))


def _plan(results: str | Path) -> Plan:
    if not (store := Store(store_in(Path(results)))).newest:
        raise InputError(f"{store.folder} holds no result")
    return make_plan(whole_store(), store)
