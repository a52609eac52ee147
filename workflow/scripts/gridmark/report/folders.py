"""Folders that hold gridmark's files beside the user's own, as figures/ and tables/ do."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gridmark.base.digests import file_digest
from gridmark.base.files import write_whole

# The name and digest of each file that gridmark wrote there.
RECORD = ".gridmark-files.json"


@contextmanager
def replacing_own_files(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to write in. Its files then replace those that gridmark last wrote in `folder`.

    A file that is not written again is deleted only if it is still as gridmark left it. A failure changes nothing.
    """
    record = folder / RECORD
    with tempfile.TemporaryDirectory() as draft:
        yield Path(draft)
        new = {path.name: path for path in sorted(Path(draft).iterdir())}
        old = json.loads(record.read_bytes()) if record.exists() else {}
        for path in folder.glob("*"):
            if path.name in old and path.name not in new and path.is_file() and file_digest(path) == old[path.name]:
                path.unlink()
        # The record comes first, so that an interruption leaves no file of ours that it lacks.
        write_whole(record, json.dumps({name: file_digest(path) for name, path in new.items()}).encode())
        for name, path in new.items():
            write_whole(folder / name, path.read_bytes())
