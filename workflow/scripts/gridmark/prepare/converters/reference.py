"""Saves a model's inputs and reference output, with the scale on which each element's error is measured."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gridmark.base.errors import Unsupported
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import ARRAYS, MANIFEST, names, negated, rms

# This share of an output's magnitude is added to its error scale, so that a nearly constant output has a usable one.
MAGNITUDE_SHARE = 0.01


def decoys_of(inputs: Sequence[Array], held: Collection[int] = ()) -> list[Array]:
    """The inputs of the call before the timed ones, as a worker derives them (see `Case.decoys`)."""
    return [array if at in held else negated(np.roll(array, 1)) for at, array in enumerate(inputs)]


def error_scales(outputs: Sequence[Array], decoy_outputs: Sequence[Array]) -> tuple[list[Array], float]:
    """The error scale of each output, and the error that a stale output (that of the decoy inputs) would get.

    The scale is how much the output changes when the inputs do, so a runtime that ignores its inputs errs by about 1.
    """
    scales, stale_error = [], 0.0
    for output, decoy in zip(outputs, decoy_outputs, strict=True):
        change = np.subtract(output, decoy, dtype=np.float64)
        overall = (rms(change) or rms(output) or 1) + MAGNITUDE_SHARE * rms(output)
        scales.append(overall + MAGNITUDE_SHARE * np.abs(output.astype(np.float64)))
        stale_error = max(stale_error, rms(change / scales[-1]))
    return scales, stale_error


def save_reference(
    folder: Path, inputs: Sequence[Array], outputs: Sequence[Array], scales: Sequence[Array], **manifest: Any
) -> None:
    """Write the arrays and the manifest that `Model` reads. Keyword arguments become entries of the manifest."""
    expected = _flattened(outputs)
    if not np.isfinite(expected).all():
        raise Unsupported("the model gives NaN or infinity on seeded inputs, so no output of it can be checked")
    named_inputs: dict[str, Any] = dict(zip(names("input", len(inputs)), inputs, strict=True))
    np.savez(folder / ARRAYS, expected=expected, scale=_flattened(scales), **named_inputs)
    shapes = {
        "inputs": [(array.shape, array.dtype.name) for array in inputs],
        "outputs": [array.shape for array in outputs],
    }
    (folder / MANIFEST).write_text(json.dumps(shapes | manifest))


def _flattened(arrays: Sequence[Array]) -> Array:
    return np.concatenate([np.empty(0, np.float32), *(np.ravel(array).astype(np.float32) for array in arrays)])
