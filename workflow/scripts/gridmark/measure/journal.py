"""The visits of measurements that are not yet in the store, kept so that a killed run loses none of them."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from gridmark.base.digests import digest
from gridmark.measure.measurement import Measurement
from gridmark.store import Store
from gridmark.worker.record import Visit


class Journal:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.folder = store.folder.with_name(".journal")
        self.folder.mkdir(parents=True, exist_ok=True)

    def resume(self, measurement: Measurement) -> None:
        with suppress(FileNotFoundError):
            for line in self._path(measurement).read_bytes().splitlines():
                with suppress(ValueError):  # a line that a kill or a full disk cut short
                    measurement.add(Visit(**json.loads(line)))

    def note_last_visit(self, measurement: Measurement) -> None:
        with self._path(measurement).open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(asdict(measurement.visits[-1]))}")

    def forget(self, measurement: Measurement) -> None:
        self._path(measurement).unlink(missing_ok=True)

    def _path(self, measurement: Measurement) -> Path:
        # The name includes the newest stored row, so once these visits are stored they can never be resumed again.
        predecessor = self.store.newest.get(measurement.planned.key)
        return self.folder / digest(measurement.planned.key, predecessor and predecessor.id)
