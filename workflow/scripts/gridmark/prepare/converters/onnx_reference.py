"""The reference of an ONNX file: ONNX Runtime with optimisations off, since no runtime has all of ONNX in float64."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from gridmark.base.errors import Unsupported
from gridmark.prepare.converters.onnx_flops import flops_in
from gridmark.prepare.converters.onnx_steering import CHANCE, Steering
from gridmark.prepare.converters.reference import decoys_of, error_scales
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import names

# A model with a random operator is run this many more times, to see which outputs the operator reaches.
REPEATS = 8
RUN_ERRORS = (errors.Fail, errors.InvalidArgument, errors.InvalidGraph, errors.RuntimeException)
GIVE_INPUTS = "give it real ones with `inputs: sample.npz`"


class NoKernel(Unsupported):
    """The reference cannot load the model, though another runtime may."""


class Session:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")  # the profile omits packed weights
        self._scratch = TemporaryDirectory(dir=path.parent)
        options.enable_profiling, options.profile_file_prefix = True, f"{self._scratch.name}/profile"
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except (errors.NotImplemented, *RUN_ERRORS) as error:
            lacks_kernel = isinstance(error, errors.NotImplemented) or "not a registered function/op" in str(error)
            raise _refusal(NoKernel if lacks_kernel else Unsupported, "cannot load the model", error) from error

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        try:
            outputs = self._session.run(None, dict(zip(names("input", len(inputs)), inputs, strict=True)))
        except RUN_ERRORS as error:
            raise _refusal(Unsupported, f"fails on the model's inputs ({GIVE_INPUTS})", error) from error
        return list(outputs)

    def first_run(self, inputs: Sequence[Array]) -> tuple[list[Array], int]:
        """The outputs and the FLOPs."""
        with self._scratch:
            outputs = self.run(inputs)
            return outputs, flops_in(json.loads(Path(self._session.end_profiling()).read_bytes()))


class Reference(NamedTuple):
    readable: list[int]  # the outputs that have the same size in every call, and are finite
    outputs: list[Array]  # of those
    scales: list[Array]
    manifest: dict[str, Any]


def reference_of(path: Path, inputs: dict[str, Array], output_names: Sequence[str], steering: Steering) -> Reference:
    """`inputs` and `output_names` have the names that the user knows."""
    arrays = list(inputs.values())
    try:
        session = Session(path)
    except NoKernel as error:
        manifest = {"flops": 0, "held": list(range(len(arrays))), "stale_error": 0, "unverified": error.reason}
        return Reference([], [], [], manifest)
    outputs, flops = session.first_run(arrays)
    repeats = [session.run(arrays) for _ in range(REPEATS if steering.random_operators else 0)]
    random = [at for at, output in enumerate(outputs) if not all(_is_same(output, other[at]) for other in repeats)]
    infinite = [at for at, output in enumerate(outputs) if not np.isfinite(output).all()]
    unreadable = {*infinite, *(random if steering.changes_sizes(CHANCE) else [])}
    readable = [at for at in range(len(outputs)) if at not in unreadable]

    held = [at for at, name in enumerate(inputs) if steering.changes_sizes(name)]
    decoy_outputs = _for_decoys(session, arrays, held, {at: outputs[at] for at in readable})
    if decoy_outputs is None:
        held, decoy_outputs = list(range(len(arrays))), [np.zeros_like(output) for output in outputs]
    checked = [at for at in readable if at not in random]
    scales, stale_error = error_scales([outputs[at] for at in checked], [decoy_outputs[at] for at in checked])
    scale_of = dict(zip(checked, scales, strict=True))

    reason = None
    if random:
        operators = " and ".join(sorted(steering.random_operators))
        reason = f"the output {output_names[random[0]]!r} is random ({operators}), so its values are not checked"
    elif infinite:
        reason = f"the output {output_names[infinite[0]]!r} has NaN or infinity on these inputs; {GIVE_INPUTS}"
    return Reference(
        readable,
        [outputs[at] for at in readable],
        # On an infinite scale, any finite value is right.
        [scale_of.get(at, np.full(outputs[at].shape, np.inf)) for at in readable],
        {"flops": flops, "held": held, "stale_error": stale_error, "unverified": reason},
    )


def _for_decoys(session: Session, inputs: list[Array], held: list[int], real: dict[int, Array]) -> list[Array] | None:
    """The outputs for other inputs. None if no input may vary, or the model cannot take what it would vary to."""
    decoys = decoys_of(inputs, held)
    if all(map(_is_same, inputs, decoys)):
        return None
    try:
        outputs = session.run(decoys)
    except Unsupported:
        return None
    are_like_real = (outputs[at].shape == real[at].shape and np.isfinite(outputs[at]).all() for at in real)
    return outputs if all(are_like_real) else None


def _is_same(first: Array, second: Array) -> bool:
    return first.shape == second.shape and first.tobytes() == second.tobytes()


def _refusal(kind: type[Unsupported], problem: str, error: Exception) -> Exception:
    if "Failed to allocate memory" in str(error) or "bad_alloc" in str(error):
        return MemoryError(str(error))
    return kind(f"the reference, ONNX Runtime, {problem}: {str(error).rpartition('Status Message:')[2].strip()}")
