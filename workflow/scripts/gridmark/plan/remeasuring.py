"""Which stored measurements a run with `remeasure` is to replace.

The list is kept until that run ends well, so that the same command after an interruption does only the rest.
"""

from collections.abc import Collection
from pathlib import Path

from gridmark.base.digests import digest
from gridmark.base.json_files import read_json, write_json
from gridmark.config.study import Study
from gridmark.store import Store


def superseded(study: Study, store: Store) -> set[str]:
    """The ids of those measurements: from the list of an interrupted run if there is one, or else from the store."""
    if not study.remeasure:
        return set()
    try:
        return read_json(_path(study), set[str])
    except (FileNotFoundError, ValueError):
        entries = store.newest.values()
        return {entry.id for entry in entries if study.remeasure == "all" or entry.status != "ok" or entry.disturbed}


def begin(study: Study, ids: Collection[str]) -> None:
    if study.remeasure:
        write_json(_path(study), set(ids), set[str])


def end(study: Study) -> None:
    for path in study.folder.glob(".remeasuring-*"):
        path.unlink(missing_ok=True)


def _path(study: Study) -> Path:
    asked = [study.remeasure, list(study.libraries), [device.name for device in study.devices], len(study.cases)]
    return study.folder / f".remeasuring-{digest(asked)}"
