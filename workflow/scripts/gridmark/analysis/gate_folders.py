"""The upgrade gate on two results folders."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from gridmark.analysis.gate import VERDICTS, Comparison, Judge, Result, compare_results, is_ok
from gridmark.analysis.visits import times_of
from gridmark.base.intervals import Interval
from gridmark.base.units import SELF_REPORTED
from gridmark.store import Store, age
from gridmark.store.files import store_in

# By system and thread count.
type BySystem = dict[tuple[str, int], Result]


def compare_folders(
    old: Path, new: Path, case_ids: Collection[str] | None, libraries: Collection[str] | None, threshold: float
) -> list[Comparison]:
    """Rows match by device name, library and case, so the two may come from different machines."""
    olds, news = (_newest_rows(folder, case_ids, libraries) for folder in (old, new))
    pairs = [pair for names in olds | news for pair in _matched(olds.get(names, {}), news.get(names, {}))]
    judge = Judge(threshold, sum(is_ok(old) and is_ok(new) for old, new in pairs))
    if not olds.keys() & news.keys():  # they are of different studies, which is not the same as all being broken
        return []
    comparisons = map(_undecided_if_lost, compare_results(pairs, judge, paired=False))
    return sorted(comparisons, key=lambda comparison: [*VERDICTS, None].index(comparison.verdict))


def _undecided_if_lost(comparison: Comparison) -> Comparison:
    """A case that OLD never measured, or has lost, may well have become slower."""
    if comparison.old is None and is_ok(comparison.new):
        return replace(comparison, verdict="inconclusive", reason="OLD has no result")
    return comparison


def _matched(olds: BySystem, news: BySystem) -> list[tuple[Result | None, Result | None]]:
    """Pair each of NEW's systems with itself in OLD, or else with OLD's newest. A merged store has several."""
    newest = max(olds.values(), key=lambda row: row["measured_at"], default=None)
    return [(olds.get(system, newest), row) for system, row in news.items()] or [(newest, None)]


def _newest_rows(
    folder: Path, case_ids: Collection[str] | None, libraries: Collection[str] | None
) -> dict[tuple[str, str, str], BySystem]:
    store = Store(store_in(folder), whole=True)
    newest = {
        (entry.device, entry.system, entry.threads, entry.library, entry.case_id): entry
        for entry in sorted(store.newest.values(), key=age)
        if (case_ids is None or entry.case_id in case_ids) and (libraries is None or entry.library in libraries)
    }
    rows: dict[tuple[str, str, str], BySystem] = {}
    for row in _timed(store.read(newest.values())):
        rows.setdefault((row["device"], row["library"], row["case_id"]), {})[row["system"], row["threads"]] = row
    return rows


def _timed(stored: pa.Table) -> Iterator[Result]:
    """Add each row's rounds and time. Imported results are left out, having no rounds to judge."""
    visits, rows = stored["visits"].combine_chunks(), stored.drop_columns(["visits"]).to_pylist()
    was_measured = [row["source"] in (None, SELF_REPORTED) for row in rows]
    times = times_of(visits, np.array(was_measured, bool) & np.array(list(map(is_ok, rows)), bool))
    for row, rounds, time in compress(zip(rows, visits.value_lengths().to_pylist(), times, strict=True), was_measured):
        yield row | {"rounds": rounds, "time": Interval(*time[:3]), "adjusted": Interval(*time[3:])}
