"""The visits of measurements that are not yet in the store, kept so that a killed run loses none of them."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from gridmark.base.digests import digest
from gridmark.measure.measurement import Measurement
from gridmark.store import Store
from gridmark.worker.record import Visit

# Older visits are dropped. A row's rounds must tell of the machine as it was at the row's one time.
OLDEST_S = 3600


class Journal:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.folder = store.folder.with_name(".journal")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.oldest = time.time() - OLDEST_S
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):  # another machine's job has just stored it
                if path.stat().st_mtime < self.oldest - 24 * OLDEST_S:
                    path.unlink()

    def resume(self, measurement: Measurement) -> None:
        reader = measurement.build.reader
        with suppress(FileNotFoundError):
            for line in self._path(measurement).read_bytes().splitlines():
                # A line may have been cut short by a kill or a full disk, or be of another release.
                with suppress(ValueError, TypeError, KeyError):
                    note = json.loads(line)
                    if note["at"] > self.oldest and not reader.change_since(note["reads"]):
                        measurement.add(Visit(**note["visit"]))
                        reader.resume(note["reads"])

    def note_last_visit(self, measurement: Measurement) -> None:
        note = {"at": time.time(), "reads": measurement.build.reader.save(), "visit": asdict(measurement.visits[-1])}
        with self._path(measurement).open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(note)}")

    def forget(self, measurement: Measurement) -> None:
        self._path(measurement).unlink(missing_ok=True)

    def _path(self, measurement: Measurement) -> Path:
        # The name includes the newest stored row, so once these visits are stored they can never be resumed again.
        predecessor = self.store.newest.get(measurement.planned.key)
        return self.folder / digest(measurement.planned.key, predecessor and predecessor.id)
