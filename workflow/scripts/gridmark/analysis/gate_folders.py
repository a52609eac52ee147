"""Comparing what two results folders hold."""

import json
from collections.abc import Collection, Iterator
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from gridmark.analysis.gate import Comparison, Judge, Row, compare_rows, is_ok
from gridmark.analysis.visits import times_of
from gridmark.base.intervals import Interval
from gridmark.base.units import SELF_REPORTED
from gridmark.store import Store, age, store_in
from gridmark.workloads import case_from

# With the thread count.
BySystem = dict[tuple[str, int], Row]


def compare_folders(
    old: Path, new: Path, case_ids: Collection[str] | None, libraries: Collection[str] | None, threshold: float
) -> list[Comparison]:
    """Rows match by device name, library and case, so the two may come from different machines."""
    olds, news = (_newest_rows(folder, case_ids, libraries) for folder in (old, new))
    pairs = [
        (case_from(json.loads((after or before or {})["parameters"])), before, after)
        for place in olds | news
        for before, after in _matched(olds.get(place, {}), news.get(place, {}))
    ]
    judge = Judge(threshold, sum(is_ok(old) and is_ok(new) for _, old, new in pairs))
    # With no case in common, the folders are of different studies, which is not the same as all being broken.
    return compare_rows(pairs, judge, paired=False) if olds.keys() & news.keys() else []


def _matched(olds: BySystem, news: BySystem) -> list[tuple[Row | None, Row | None]]:
    """In merged stores a device's name stands for several systems. Each meets itself, or else OLD's newest."""
    newest = max(olds.values(), key=lambda row: row["measured_at"], default=None)
    return [(olds.get(system, newest), row) for system, row in news.items()] or [(newest, None)]


def _newest_rows(
    folder: Path, case_ids: Collection[str] | None, libraries: Collection[str] | None
) -> dict[tuple[str, str, str], BySystem]:
    store = Store(store_in(folder))
    newest = {
        (entry.device, entry.system, entry.threads, entry.library, entry.case_id): entry
        for entry in sorted(store.newest.values(), key=age)
        if (case_ids is None or entry.case_id in case_ids) and (libraries is None or entry.library in libraries)
    }
    rows: dict[tuple[str, str, str], BySystem] = {}
    for row in _timed(store.read(newest.values())):
        rows.setdefault((row["device"], row["library"], row["case_id"]), {})[row["system"], row["threads"]] = row
    return rows


def _timed(stored: pa.Table) -> Iterator[Row]:
    """Imported results have no rounds to judge."""
    visits, rows = stored["visits"].combine_chunks(), stored.drop_columns(["visits"]).to_pylist()
    is_own = [row["source"] in (None, SELF_REPORTED) for row in rows]
    times = times_of(visits, np.array(is_own, bool) & np.array(list(map(is_ok, rows)), bool))
    for row, rounds, time in compress(zip(rows, visits.value_lengths().to_pylist(), times, strict=True), is_own):
        yield row | {"rounds": rounds, "time": Interval(*time)}
