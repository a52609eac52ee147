"""Atomic writes: a reader sees the whole file or none of it."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from gridmark.base.errors import InputError


def write_whole(path: Path, content: bytes, durable: bool = False) -> None:
    """With `durable`, the content is on the disk before the file appears, so that a power cut cannot damage it."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        path.write_bytes(content)
        return
    target = path.resolve()  # a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def require_writable(*folders: Path) -> None:
    """Refuse now, before any work is done, if one of these folders cannot be written or made."""
    for folder in folders:
        existing = next(path for path in [folder, *folder.absolute().parents] if os.path.lexists(path))
        if not existing.is_dir():
            raise InputError(f"cannot write to {folder}: {existing} is not a folder")
        if not os.access(existing, os.W_OK | os.X_OK):
            advice = "Make it writable, or work in another folder with --directory"
            raise InputError(f"cannot write to {folder}: {existing} is read-only for this user. {advice}")
