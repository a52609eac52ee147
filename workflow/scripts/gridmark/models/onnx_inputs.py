"""Settles the shapes of an ONNX file's inputs, from what the file declares and what the case gives.

Planning and the export both use it, so it does not import ONNX.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from gridmark.base.errors import unknown

BATCH_NAME = re.compile(r"batch|^(n|b|bs)$", re.IGNORECASE)
LENGTH_NAME = re.compile(r"seq|len|time|step|frame|token|sample|height|width|^t$", re.IGNORECASE)


class Declared(NamedTuple):
    """An input of an ONNX file."""

    name: str
    shape: Sequence[int | str | None]  # a free dimension is its name, or None
    usual_batch_axis: int  # 1 if a recurrent layer reads it, with time first
    given: Sequence[int] | None  # its shape in the file `inputs`


class Shapes(NamedTuple):
    batch: int
    by_input: dict[str, list[int]]


def settle_shapes(inputs: Sequence[Declared], lengths: Mapping[str, int], batch: int, fixed_batch: int) -> Shapes:
    """Raises ValueError if they cannot be settled. A batch of 1 gives way to one that the files or `lengths` set."""
    free = [size for declared in inputs for size in declared.shape if isinstance(size, str)]
    if stray := next((name for name in lengths if name not in free), None):
        raise ValueError(unknown("dimension", stray, free))
    sizes, batch_axes = _named_sizes(inputs, lengths), _batch_axes(inputs, lengths)
    known = [
        declared.given[axis] if declared.given else sizes.get(str(declared.shape[axis]))
        for declared in inputs
        for axis in batch_axes[declared.name]
    ]
    if not known:
        if batch not in (1, fixed_batch, *(size for declared in inputs[:1] for size in declared.shape[:1])):
            raise ValueError(f"its inputs have no free dimension for the batch, so the batch cannot be {batch}")
        batch = items = max(batch, fixed_batch)
    else:
        items = next(filter(None, known), batch)
        batch = items if batch == 1 else batch
    if batch % items or (batch != items and any(map(BATCH_NAME.search, lengths))):
        raise ValueError(f"`inputs` or `dimensions` gives it {items} items, which do not make a batch of {batch}")

    def size_of(declared: Declared, axis: int) -> int:
        size = declared.given[axis] if declared.given else sizes.get(str(declared.shape[axis]), declared.shape[axis])
        if axis in batch_axes[declared.name] and (size == items or not isinstance(size, int)):
            return batch
        if size is None:
            raise ValueError(f"a dimension of its input {declared.name!r} has no size or name; give it in `inputs`")
        if isinstance(size, str):
            advice = f"set it with `dimensions: {{{size}: 64}}`"
            raise ValueError(f"the dimension {size!r} of its input {declared.name!r} is free; {advice}")
        return size

    return Shapes(batch, {one.name: [size_of(one, axis) for axis in range(len(one.shape))] for one in inputs})


def weights_path(model: str, location: str) -> Path:
    """Where a file of external weights lies: beside the model or, if that is a link, beside its target."""
    if PurePath(location).is_absolute() or ".." in PurePath(location).parts:
        raise ValueError(f"its weights are in {location}, outside its folder, which ONNX does not allow")
    places = [Path(model).parent / location, Path(model).resolve().parent / location]
    if not (path := next(filter(Path.is_file, places), None)):
        raise ValueError(f"its weights are in {location}, which is not beside it")
    return path


def _named_sizes(inputs: Sequence[Declared], lengths: Mapping[str, int]) -> dict[str, int]:
    """The free dimensions that `lengths` or the given arrays set."""
    found = {name: (size, "`dimensions`") for name, size in lengths.items()}
    for declared in inputs:
        for name, size in zip(declared.shape, declared.given or (), strict=False):
            if isinstance(name, str):
                other, place = found.setdefault(name, (size, f"the array {declared.name!r}"))
                if other != size:
                    raise ValueError(
                        f"the dimension {name!r} is {other} in {place}, but {size} in the array {declared.name!r}"
                    )
    return {name: size for name, (size, _) in found.items()}


def _batch_axes(inputs: Sequence[Declared], lengths: Mapping[str, int]) -> dict[str, list[int]]:
    """The free axes that hold the batch: those named for it or, if there are none, those in its usual place."""
    names = {size for declared in inputs for size in declared.shape if isinstance(size, str)}
    usual = {size for declared in inputs for size in declared.shape[declared.usual_batch_axis :][:1]}
    batch_names = set(filter(BATCH_NAME.search, names))
    batch_names = batch_names or {name for name in (names & usual) - set(lengths) if not LENGTH_NAME.search(name)}
    return {
        declared.name: [
            axis
            for axis, size in enumerate(declared.shape)
            if size in batch_names or (size is None and axis == declared.usual_batch_axis)
        ]
        for declared in inputs
    }
