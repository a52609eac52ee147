"""Atomic writes: a reader sees the whole file or none of it."""

import os
import uuid
from pathlib import Path


def write_whole(path: Path, content: bytes, durable: bool = False) -> None:
    """With `durable`, the content is on the disk before the file appears, so that a power cut cannot damage it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
