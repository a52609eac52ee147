"""A named model's weights, inputs and float64 reference; and the same model in ONNX."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from gridmark.base.digests import digest
from gridmark.base.errors import Unsupported
from gridmark.models import inputs as samples
from gridmark.models.networks import Blueprint, maker
from gridmark.models.optimiser import sample_of
from gridmark.models.training import Trainee, Trainer, as_tuple
from gridmark.prepare.converters.calibration import calibrate
from gridmark.workloads.dtypes import DTYPES, Array
from gridmark.workloads.model import Model, rms

# A batch repeats this many items at most, so that its reference costs no more than they do.
DISTINCT = 4
OPSET = 17
# In training: the scale of the loss, as a share of it; and the least scale of a gradient, as a share of the median.
LEAST_SHARE = 0.05
WEIGHTS = "model.pt"


def export(case: Model, folder: Path) -> None:
    seed = int(digest(case.model)[:8], 16)  # so that every batch and phase has the same weights
    torch.manual_seed(seed)
    torch.set_grad_enabled(False)
    torch.backends.mha.set_fastpath_enabled(False)  # which hides its FLOPs
    rng, (network, wanted) = np.random.default_rng(seed), maker(case)(case.pretrained)
    network.eval()
    if not case.pretrained:
        calibrate(network, [torch.from_numpy(each.draw(rng, DISTINCT)) for each in wanted])
    # Asking for pretrained weights may change the architecture too, so such a network is kept whole.
    torch.save(network if case.pretrained else network.state_dict(), folder / WEIGHTS)

    # A batch norm in training sees the same statistics only if all items are repeated equally often.
    equal_shares = (count for count in range(DISTINCT, 1, -1) if case.batch % count == 0)
    distinct = next(equal_shares, case.batch) if case.accumulates else min(DISTINCT, case.batch)
    rows = rng.permutation(np.arange(case.batch) % distinct)
    inputs = [each.draw(rng, distinct) for each in wanted]
    facts = {"parameters": sum(each.numel() for each in network.parameters()), "torch": version("torch")}
    counter = FlopCounterMode(display=False)

    def counted(function: Callable[..., Any]) -> Any:
        with counter, sdpa_kernel(SDPBackend.MATH):
            return function(*_in_float64(inputs))

    network.double()
    torch.set_default_dtype(torch.float64)
    torch.Tensor.float = torch.Tensor.double  # which some models call on their own
    if case.accumulates:
        shapes = [each.shape for each in as_tuple(network(*_in_float64(inputs)))]
        inputs += [rng.integers(max(2, shape[-1]), size=shape[:-1]) for shape in shapes]
        outputs, scales, more = _step(Trainer(Trainee(network, len(wanted))), counted)
    else:
        outputs, on_decoys = _arrays(counted(network)), _arrays(network(*_in_float64(samples.decoys_of(inputs))))
        scales, stale_error = samples.scales_of(outputs, on_decoys)
        outputs, scales = ([each.astype(np.float32)[rows] for each in own] for own in (outputs, scales))
        more = {"stale_error": stale_error}
    flops = counter.get_total_flops() // distinct * case.batch
    samples.save(folder, [each[rows] for each in inputs], outputs, scales, flops=flops, facts=facts, **more)


def loaded(case: Model, make: Callable[[], Blueprint]) -> Any:
    """The exported network, with its loss if it is to be trained."""
    network, inputs = make()
    if case.pretrained:
        network = torch.load(Path(case.exported, WEIGHTS), weights_only=False)
    else:
        network.load_state_dict(torch.load(Path(case.exported, WEIGHTS)))
    return Trainee(network, len(inputs)) if case.accumulates else network.eval()


def onnx(case: Model, source: Path, folder: Path) -> None:
    """By tracing: the newer exporter writes graphs that some runtimes compute wrongly."""
    torch.backends.mha.set_fastpath_enabled(False)  # which ONNX has no operator for
    inputs = tuple(map(torch.from_numpy, case.exported_inputs().values()))
    try:
        with torch.no_grad():
            torch.onnx.export(
                loaded(case, maker(case)),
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


def _step(trainer: Trainer, counted: Callable[[Any], Any]) -> tuple[list[Array], list[Array], dict[str, Any]]:
    """Each parameter's gradient and change are judged by their own size, unless that is nearly zero."""
    before = {name: sample_of(each).clone() for name, each in trainer.parameters.items()}
    counted(trainer.step)
    outputs, trained = _arrays(tuple(trainer.result())), trainer.trained
    gradients = [sample_of(each.grad).numpy() for each in trained.values()]
    changes = [(sample_of(each) - before[name]).detach().numpy() for name, each in trained.items()]
    scales = [LEAST_SHARE * outputs[0]]
    for own in (gradients, changes):
        floor = LEAST_SHARE * np.median(list(map(rms, own)))
        scales.append(np.concatenate([np.full(len(each), rms(each) + floor) for each in own]))
    scales[2] += 1000 * DTYPES["float32"].rounding * np.abs(outputs[2])  # a change may be lost in a weight's rounding
    return outputs, scales, {"trained": list(trained), "stale_error": 1}


def _in_float64(arrays: Sequence[Array]) -> list[Any]:
    return [torch.from_numpy(each.astype(np.float64) if each.dtype.kind == "f" else each) for each in arrays]


def _arrays(outputs: Any) -> list[Array]:
    return [each.detach().numpy() for each in as_tuple(outputs)]
