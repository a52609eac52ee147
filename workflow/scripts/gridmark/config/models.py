"""What is particular to the workload `model`: its text parameters, and the ONNX files that a suite names."""

import re
from dataclasses import replace
from pathlib import Path, PurePath

from gridmark.base.digests import digest, file_digest
from gridmark.config.values import Reader, read_size, read_text
from gridmark.workloads import Case
from gridmark.workloads.model import Model


def with_file(case: Case, folder: Path) -> Case:
    """Identify a model file by its name and digest, so that a case does not depend on where the file lies."""
    if not (isinstance(case, Model) and case.is_file):
        return case
    written = [case.model, case.inputs_file, case.parent]
    model, inputs, parent = (str((folder / Path(path).expanduser()).absolute()) if path else "" for path in written)
    parent = "" if parent == model else parent  # a list of models may hold the parent too
    named = replace(case, model=Path(model).name, inputs_file=Path(inputs).name, parent=Path(parent).name)
    return replace(
        named,
        file=file_digest(model)[:8] if Path(model).is_file() else "",
        asked=digest(named.id, [str(PurePath(path)) for path in written])[:8],
        source=model,
        inputs_source=inputs,
        parent_source=parent,
    )


def _read_name(value: object) -> str:
    """Letter case matters only in the name of a file."""
    text = read_text(value)
    return text if text.casefold().endswith(".onnx") else text.casefold()


def _read_path(value: object) -> str:
    """An empty cell of a table gives no file."""
    return "" if value in ("", None) else read_text(value)


def _read_dimensions(value: object) -> str:
    """From a mapping, or from a table's cell such as `height=224, width=224`."""
    if not isinstance(value, dict):
        pairs = [re.split("[=:]", part) for part in re.split("[,;]", str(value)) if part.strip()]
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError(f"expected names and sizes, as in {{sequence: 128}}, not {value!r}")
        value = dict(pairs)
    return ",".join(sorted(f"{str(name).strip()}={read_size(size)}" for name, size in value.items()))


TEXT_READERS: dict[str, Reader] = {"model": _read_name, "inputs_file": _read_path, "parent": _read_path}
MAPPING_READERS: dict[str, Reader] = {"dimensions": _read_dimensions}
