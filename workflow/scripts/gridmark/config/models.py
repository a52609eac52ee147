"""What is particular to the workload `model`: its text parameters, and the ONNX files that a suite names."""

import re
from dataclasses import replace
from pathlib import Path

from gridmark.base.digests import file_digest
from gridmark.config.values import Reader, read_size, read_text
from gridmark.workloads import Case
from gridmark.workloads.model import Model


def with_file(case: Case, folder: Path) -> Case:
    """Identify a model file by its name and digest, so that a case does not depend on where the file lies."""
    if not (isinstance(case, Model) and case.is_file):
        return case
    path = (folder / Path(case.model).expanduser()).absolute()
    return replace(case, model=path.name, source=str(path), file=file_digest(path)[:8] if path.is_file() else "")


def _read_name(value: object) -> str:
    """Letter case matters only in the name of a file."""
    text = read_text(value)
    return text if text.casefold().endswith(".onnx") else text.casefold()


def _read_dimensions(value: object) -> str:
    """From a mapping, or from a table's cell such as `height=224, width=224`."""
    if not isinstance(value, dict):
        pairs = [re.split("[=:]", part) for part in re.split("[,;]", str(value)) if part.strip()]
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError(f"expected names and sizes, as in {{sequence: 128}}, not {value!r}")
        value = dict(pairs)
    return ",".join(sorted(f"{str(name).strip()}={read_size(size)}" for name, size in value.items()))


TEXT_READERS: dict[str, Reader] = {"model": _read_name}
MAPPING_READERS: dict[str, Reader] = {"dimensions": _read_dimensions}
