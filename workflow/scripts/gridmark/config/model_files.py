"""The ONNX files that a suite names."""

from dataclasses import replace
from pathlib import Path

from gridmark.base.digests import file_digest
from gridmark.workloads import Case
from gridmark.workloads.model import Model


def with_file(case: Case, folder: Path) -> Case:
    """A case is known by its file's name and content, never by its path. Only measuring needs the file itself."""
    if not (isinstance(case, Model) and case.is_file):
        return case
    path = (folder / Path(case.model).expanduser()).absolute()
    return replace(case, model=path.name, source=str(path), file=file_digest(path)[:8] if path.is_file() else "")
