"""From an ONNX file as a suite names it to the case that it is: with its real precision, batch and digests."""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridmark.base.digests import digest, file_digest
from gridmark.machine import host
from gridmark.models.onnx_inputs import Declared, settle_shapes, weights_path
from gridmark.plan.probes import Answer, Probe, ask, calling
from gridmark.store import Store
from gridmark.workloads.model import CONVERTED_DTYPES, Model

INSPECT = "gridmark.prepare.converters.onnx_file:inspect"


class Inspector:
    """Has a worker read each file once. Planning itself does not load ONNX."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._answers: dict[tuple[str, str], Answer] = {}

    def inspected(self, case: Model) -> Model:
        """Raises ValueError if the files cannot be measured as asked. Without ONNX, the export will report that."""
        for kind, path in [("model", case.source), ("file", case.inputs_source), ("model", case.parent_source)]:
            if path and not Path(path).is_file():
                raise ValueError(f"there is no {kind} at {path}")
        if not (found := self._contents(case)):
            return case
        files = [_whole_weights(case.source, *entry) for entry in sorted(found["weights"].items())]
        if found["needed"]:
            raise ValueError(_request_for(found["needed"], case))
        inputs = [Declared(*declared) for declared in found["inputs"]]
        batch = settle_shapes(inputs, case.lengths, case.batch, found["fixed_batch"]).batch
        saved_as = found["precision"]
        if case.dtype not in (CONVERTED_DTYPES if saved_as == "float32" else ("float32", saved_as)):
            how = "is not converted to that" if saved_as == "float32" else "is measured as it is; leave `dtype` out"
            raise ValueError(f"`dtype` is {case.dtype}, but the file is in {saved_as} and {how}")
        if saved_as != "float32":
            case = replace(case, dtype=saved_as, is_as_saved=True)
        parent_id = self._parent(replace(case, batch=batch), found).id if case.parent else ""
        parts = [*map(file_digest, [*files, *filter(None, [case.inputs_source])]), *filter(None, [parent_id])]
        return replace(case, batch=batch, data=digest(parts)[:8] if parts else "", parent_id=parent_id)

    def _parent(self, case: Model, child: Mapping[str, Any]) -> Model:
        parent = replace(case, model=case.parent, source=case.parent_source, parent="", parent_source="")
        parent = replace(parent, dtype="float32", file=file_digest(parent.source)[:8])
        try:
            found = self._contents(parent) or child
            if _interface(found) != _interface(child):
                raise ValueError("it has other inputs or outputs")
            return self.inspected(parent)
        except ValueError as error:
            raise ValueError(f"its parent {case.parent}: {error}") from error

    def _contents(self, case: Model) -> Mapping[str, Any] | None:
        paths = case.source, case.inputs_source
        if paths not in self._answers:
            probe = Probe(sys.executable, calling(INSPECT, *paths), {}, host.usable_cpus(), [*filter(None, paths)])
            (self._answers[paths],) = ask([probe], self.timeout)
        answer = self._answers[paths]
        if answer.status == "unavailable":
            return None
        if answer.status != "ok":
            raise ValueError(f"it cannot be read as ONNX ({answer.reason})")
        if "problem" in answer.result:
            raise ValueError(answer.result["problem"])
        return dict(answer.result)


def stored_cases(absent: list[Model], taken: set[str], store: Store) -> dict[Model, Model]:
    """For cases whose files cannot be read, the stored cases that stand in. `taken` has the ids of the other cases.

    That is the newest one that was asked for in the same words. If the suite has changed since, it is the newest with
    the same names and parameters that no other case has taken.
    """
    marks = {f" model={case.model} " for case in absent}
    entries = [entry for entry in store.newest.values() if any(mark in entry.case_id for mark in marks)]
    if not entries:
        return {}
    rows = store.read(entries).sort_by([("measured_at", "descending")])
    stored = []
    for row in rows.select(["parameters", "provenance"]).to_pylist():
        record = json.loads(row["parameters"])
        if record.pop("workload") == Model.workload and record.keys() <= {one.name for one in Model.parameters()}:
            stored.append(Model(**record, asked=json.loads(row["provenance"]).get("asked", "")))
    chosen = {case: old for case in absent for old in reversed(stored) if old.asked == case.asked}
    for case in absent:
        used = taken | {old.id for old in chosen.values()}
        alike = (old for old in stored if replace(old, file=case.file, data="").id == case.id and old.id not in used)
        if case not in chosen and (old := next(alike, None)):
            chosen[case] = old
    return {case: replace(old, source=case.source) for case, old in chosen.items()}


def _whole_weights(model: str, location: str, needed_bytes: int) -> str:
    path = weights_path(model, location)
    if (size := path.stat().st_size) < needed_bytes:
        raise ValueError(f"its weights in {location} are cut short: it has {size:,} bytes of {needed_bytes:,}")
    return str(path)


def _interface(contents: Mapping[str, Any]) -> tuple[set[str], int]:
    return {name for name, *_ in contents["inputs"]}, contents["outputs"]


def _request_for(needed: Mapping[str, str], case: Model) -> str:
    (first, what), *others = needed.items()
    reasons = f"its input {first!r} decides {what}{', and others steer the work too' if others else ''}"
    arrays = ", ".join(f"{name!r}: ..." for name in needed)
    how = f"Add real values to {case.inputs_file}" if case.inputs_file else "Give real values as `inputs: sample.npz`"
    return (
        f"{reasons}. A guess could time other work than you mean. {how}, written by numpy.savez(path, **{{{arrays}}})"
    )
