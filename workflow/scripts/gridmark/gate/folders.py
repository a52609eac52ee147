"""Comparing what two results folders hold."""

import json
from collections.abc import Collection
from pathlib import Path

from gridmark.gate.verdicts import Comparison, Judge, Row, compare_rows, is_ok
from gridmark.store import Entry, Store, age, store_in
from gridmark.workloads import case_from


def compare_folders(
    old: Path, new: Path, case_ids: Collection[str] | None, libraries: Collection[str] | None, threshold: float
) -> list[Comparison]:
    """Rows match by device name, library and case, so the two may come from different machines."""
    olds, news = (_newest_rows(folder, case_ids, libraries) for folder in (old, new))
    pairs = [
        (case_from(json.loads(row["parameters"])), olds.get(place), news.get(place))
        for place, row in (olds | news).items()
    ]
    judge = Judge(threshold, sum(is_ok(old) and is_ok(new) for _, old, new in pairs))
    # With no case in common, the folders are of different studies, which is not the same as all being broken.
    return compare_rows(pairs, judge, paired=False) if olds.keys() & news.keys() else []


def _newest_rows(
    folder: Path, case_ids: Collection[str] | None, libraries: Collection[str] | None
) -> dict[tuple[str, str, str], Row]:
    store = Store(store_in(folder))
    newest: dict[tuple[str, str, str], Entry] = {
        (entry.device, entry.library, entry.case_id): entry
        for entry in sorted(store.newest.values(), key=age)
        if (case_ids is None or entry.case_id in case_ids) and (libraries is None or entry.library in libraries)
    }
    rows = (row for row in store.read(newest.values()).to_pylist() if row["visits"] or not row["source"])
    return {(row["device"], row["library"], row["case_id"]): row for row in rows}
