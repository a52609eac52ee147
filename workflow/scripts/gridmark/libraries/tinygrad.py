"""ONNX models on tinygrad's OpenCL backend, in inference and training."""

import os
from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import Any

import numpy as np

from gridmark.adapter import Adapter, Description, Returning, Stepping, Target, Unsupported
from gridmark.drivers.opencl import loader_path
from gridmark.libraries import ONNX_MODELS, OPENCL, Facts, Look
from gridmark.libraries.opencl_base import described, opened
from gridmark.models.optimiser import MOMENTUM, WEIGHT_DECAY, by_rate, sample_of
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model

# tinygrad reads these variables on import. It is handed pyopencl's device, so both must use the same ICD loader.
# By default it would look only for one that is installed on the system.
os.environ["DEV"] = "CL"
os.environ["OPENCL_PATH"] = loader_path() or ""

from tinygrad import Context, Device, Tensor, TinyJit
from tinygrad.nn.onnx import OnnxRunner
from tinygrad.nn.optim import SGD, OptimizerGroup
from tinygrad.runtime.autogen import opencl
from tinygrad.runtime.ops_cl import CLDevice

FACTS = Facts(
    variables=(*OPENCL, "BEAM", "JIT", "NOOPT", "WINO", "FUSE_", "TC_", "DEFAULT_FLOAT"),
    uses_opencl=True,
    models=ONNX_MODELS,
    trains=True,
    look=Look("grey", "pentagon"),
)


class Tinygrad(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.device = opened(target)
        # By default, tinygrad would take the first GPU of the first platform.
        CLDevice.device_ids = [opencl.ctypes.cast(self.device.int_ptr, opencl.cl_device_id)]
        self.wait = Device["CL"].synchronize
        self.dtypes = ["float32", "float16"] if "cl_khr_fp16" in self.device.extensions.split() else ["float32"]

    def describe(self) -> Description:
        return described(self.device, version("tinygrad"))

    def allocate(self, like: Array) -> Any:
        return Tensor(np.zeros_like(like)).contiguous().realize()

    def upload(self, buffer: Any, array: Array) -> None:
        buffer.assign(Tensor(np.array(array))).realize()

    def download(self, buffer: Any, array: Array) -> None:
        np.copyto(array, buffer.numpy().reshape(array.shape))

    def model(self, case: Model, *buffers: Any) -> Returning | Stepping:
        runner, inputs = OnnxRunner(case.path("onnx")), buffers[:-1]
        if missing := {node.op for node in runner.graph_nodes} - set(runner.onnx_ops):
            raise Unsupported(f"tinygrad has no operator {min(missing)}")

        def forward(*given: Any) -> list[Any]:
            return list(runner(dict(zip(case.input_names, given, strict=True))).values())

        if case.accumulates:
            runner.onnx_ops = runner.onnx_ops | {"BatchNormalization": _batch_norm}
            trained = {name: runner.graph_values[name] for name in case.manifest["trained"]}
            return self._training(trained, forward, inputs)
        return Returning(_compiled(lambda *given: [output.realize() for output in forward(*given)], inputs))

    def _training(self, trained: dict[str, Any], forward: Callable[..., list[Any]], inputs: Any) -> Stepping:
        for weight in trained.values():
            weight.replace(Tensor(weight.numpy().copy()).contiguous().realize())
        optimisers = [SGD(weights, rate, MOMENTUM, WEIGHT_DECAY) for rate, weights in by_rate(trained).items()]
        velocities = [velocity for optimiser in optimisers for velocity in optimiser.b]
        state = [(tensor, tensor.realize().numpy().copy()) for tensor in [*trained.values(), *velocities]]
        group = OptimizerGroup(*optimisers)
        last: list[Any] = []

        def step(*given: Any) -> list[Any]:
            with Context(TRAINING=1):
                group.zero_grad()
                loss = forward(*given)[0].backward()
                gradients = [weight.grad for weight in trained.values()]
                Tensor.realize(loss, *gradients, *group.schedule_step())
            return [loss, *gradients]

        compiled = _compiled(step, inputs)

        def call() -> None:
            last[:] = compiled()

        def restart() -> None:
            for tensor, array in state:
                self.upload(tensor, array)

        def result() -> list[Any]:
            loss, *gradients = last
            return [loss, _sampled(gradients), _sampled(trained.values())]

        return Stepping(call, restart, result)


def _sampled(tensors: Iterable[Any]) -> Any:
    return Tensor(np.concatenate([sample_of(tensor.numpy()) for tensor in tensors]))


def _batch_norm(x: Any, scale: Any, shift: Any, *running: Any, epsilon: float = 1e-5, **_: object) -> tuple[Any, ...]:
    """Batch norm for training. tinygrad's ONNX operator passes no gradient through the batch's statistics."""
    axes = (0, *range(2, x.ndim))
    variance = (x - x.mean(axes, keepdim=True).detach()).square().mean(axes)
    return x.batchnorm(scale, shift, x.mean(axes), (variance + epsilon).rsqrt()), *running


def _compiled(function: Callable[..., Any], inputs: Any) -> Callable[[], Any]:
    """TinyJit runs a function once, records the second run, and then replays it. Our first call does all three."""
    jit = TinyJit(function)

    def call() -> Any:
        while jit.cnt < 2:
            jit(*inputs)
        return jit(*inputs)

    return call
