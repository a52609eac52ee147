"""Which stored measurements a run with `remeasure` is to replace.

The list is kept until that run ends well, so that the same command after an interruption does only the rest.
"""

import json
from collections.abc import Collection
from pathlib import Path

from gridmark.base.digests import digest
from gridmark.config.study import Study
from gridmark.store import Store


def superseded(study: Study, store: Store) -> set[str]:
    """The ids of the measurements."""
    if not study.remeasure:
        return set()
    try:
        return set(json.loads(_path(study).read_bytes()))
    except FileNotFoundError, ValueError:
        entries = store.newest.values()
        return {each.id for each in entries if study.remeasure == "all" or each.status != "ok" or each.disturbed}


def begin(study: Study, ids: Collection[str]) -> None:
    if study.remeasure:
        study.folder.mkdir(parents=True, exist_ok=True)
        _path(study).write_text(json.dumps(list(ids)))


def end(study: Study) -> None:
    for path in study.folder.glob(".remeasuring-*"):
        path.unlink(missing_ok=True)


def _path(study: Study) -> Path:
    asked = [study.remeasure, list(study.libraries), [device.name for device in study.devices], len(study.cases)]
    return study.folder / f".remeasuring-{digest(asked)}"
