"""Exports a named model with PyTorch: its weights, inputs and float64 reference, and its ONNX form."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from inspect import unwrap
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from gridmark.base.digests import digest
from gridmark.base.errors import Unsupported
from gridmark.models.networks import WEIGHTS, load_exported, maker
from gridmark.models.optimiser import sample_of
from gridmark.models.training import Trainee, Trainer, as_tuple
from gridmark.prepare.converters.calibration import calibrate
from gridmark.prepare.converters.reference import decoys_of, error_scales, save_reference
from gridmark.workloads.dtypes import DTYPES, Array
from gridmark.workloads.model import Model, rms

# A batch is made of at most this many distinct items, repeated. The reference is computed only for those.
DISTINCT = 4
OPSET = 17
# Error scales in training: this share of the loss; and for a gradient, at least this share of the median gradient.
LEAST_SHARE = 0.05


@torch.no_grad()  # type: ignore[untyped-decorator]
def export(case: Model, folder: Path) -> None:
    """Write the model's weights, seeded inputs and float64 reference."""
    seed = int(digest(case.model)[:8], 16)  # by name only, so every batch size and phase gets the same weights
    torch.manual_seed(seed)
    torch.backends.mha.set_fastpath_enabled(False)  # the FLOP counter cannot see into the fast path
    rng = np.random.default_rng(seed)
    network, specs = maker(case)(case.pretrained)
    network.eval()
    if not case.pretrained:
        calibrate(network, [torch.from_numpy(spec.draw(rng, DISTINCT)) for spec in specs])
    # Pretrained weights may come with a different architecture, so the whole module is saved with them.
    torch.save(network if case.pretrained else network.state_dict(), folder / WEIGHTS)

    distinct = _distinct_items(case)
    rows = rng.permutation(np.arange(case.batch) % distinct)
    inputs = [spec.draw(rng, distinct) for spec in specs]
    facts = {"parameters": sum(parameter.numel() for parameter in network.parameters()), "torch": version("torch")}
    counter = FlopCounterMode(display=False)

    def call_counting_flops(function: Callable[..., Any]) -> Any:
        with counter, sdpa_kernel(SDPBackend.MATH):
            # The wrapper hides the counter from torch.compile. Importing that takes longer than a small model's export.
            mode = type(counter.mode)
            mode.__torch_dispatch__ = unwrap(mode.__torch_dispatch__)
            return function(*_in_float64(inputs))

    network.double()
    with _float64_by_default():
        if case.accumulates:
            shapes = [output.shape for output in as_tuple(network(*_in_float64(inputs)))]
            labels = [rng.integers(max(2, shape[-1]), size=shape[:-1]) for shape in shapes]
            inputs += labels
            outputs, scales, manifest = _training_reference(Trainer(Trainee(network, len(specs))), call_counting_flops)
        else:
            outputs = _arrays(call_counting_flops(network))
            scales, stale_error = error_scales(outputs, _arrays(network(*_in_float64(decoys_of(inputs)))))
            outputs = [output.astype(np.float32)[rows] for output in outputs]
            scales = [scale.astype(np.float32)[rows] for scale in scales]
            manifest = {"stale_error": stale_error}
    flops = counter.get_total_flops() // distinct * case.batch
    save_reference(folder, [array[rows] for array in inputs], outputs, scales, flops=flops, facts=facts, **manifest)


def onnx(case: Model, source: Path, folder: Path) -> None:
    """Export to ONNX by tracing. The dynamo exporter writes graphs that some runtimes compute wrongly."""
    torch.backends.mha.set_fastpath_enabled(False)  # ONNX has no operator for the fast path
    inputs = tuple(map(torch.from_numpy, case.exported_inputs().values()))
    try:
        with torch.no_grad():
            torch.onnx.export(
                load_exported(case, maker(case)),
                inputs,
                str(folder / "model.onnx"),
                input_names=case.input_names,
                output_names=case.output_names[:1] if case.accumulates else case.output_names,
                opset_version=OPSET,
                dynamo=False,
                training=torch.onnx.TrainingMode.PRESERVE if case.accumulates else torch.onnx.TrainingMode.EVAL,
                do_constant_folding=not case.accumulates,
            )
    except torch.onnx.errors.OnnxExporterError as error:
        raise Unsupported(str(error)) from error


@contextmanager
def _float64_by_default() -> Iterator[None]:
    torch.set_default_dtype(torch.float64)
    torch.Tensor.float = torch.Tensor.double  # some models call .float() inside their forward pass
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)
        del torch.Tensor.float  # which uncovers that of its base class


def _distinct_items(case: Model) -> int:
    if not case.accumulates:
        return min(DISTINCT, case.batch)
    # In training, a batch norm sees the same statistics only if all items are repeated equally often.
    return next((count for count in range(DISTINCT, 1, -1) if case.batch % count == 0), case.batch)


def _training_reference(
    trainer: Trainer, call: Callable[[Any], Any]
) -> tuple[list[Array], list[Array], dict[str, Any]]:
    """Take one training step, and return its outputs, their error scales and entries for the manifest.

    A parameter's gradient and update are scaled by their own RMS, plus a floor for those that are nearly zero.
    """
    before = {name: sample_of(parameter).clone() for name, parameter in trainer.parameters.items()}
    call(trainer.step)
    outputs, trained = _arrays(tuple(trainer.result())), trainer.trained
    gradients = [sample_of(parameter.grad).numpy() for parameter in trained.values()]
    updates = [(sample_of(parameter) - before[name]).detach().numpy() for name, parameter in trained.items()]
    scales = [LEAST_SHARE * outputs[0]]
    for samples in (gradients, updates):
        floor = LEAST_SHARE * np.median(list(map(rms, samples)))
        scales.append(np.concatenate([np.full(len(sample), rms(sample) + floor) for sample in samples]))
    # A small update can be lost when the new weight is rounded to float32.
    scales[2] += 1000 * DTYPES["float32"].rounding * np.abs(outputs[2])
    return outputs, scales, {"trained": list(trained), "stale_error": 1}


def _in_float64(arrays: Sequence[Array]) -> list[Any]:
    return [torch.from_numpy(array.astype(np.float64) if array.dtype.kind == "f" else array) for array in arrays]


def _arrays(outputs: Any) -> list[Array]:
    return [tensor.detach().numpy() for tensor in as_tuple(outputs)]
