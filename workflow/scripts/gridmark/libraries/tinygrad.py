"""ONNX models on tinygrad's OpenCL backend, in inference and training."""

import os
from collections.abc import Callable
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
        # Left alone, it takes the first GPU of the first platform.
        CLDevice.device_ids = [opencl.ctypes.cast(self.device.int_ptr, opencl.cl_device_id)]
        self.wait = Device["CL"].synchronize
        self.dtypes = ["float32", *["float16"] * ("cl_khr_fp16" in self.device.extensions.split())]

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
        return Returning(_compiled(lambda *given: [each.realize() for each in forward(*given)], inputs))

    def _training(self, trained: dict[str, Any], forward: Callable[..., list[Any]], inputs: Any) -> Stepping:
        for each in trained.values():
            each.replace(Tensor(each.numpy().copy()).contiguous().realize())
        optimisers = [SGD(own, rate, MOMENTUM, WEIGHT_DECAY) for rate, own in by_rate(trained).items()]
        velocities = [each for optimiser in optimisers for each in optimiser.b]
        state = [(each, each.realize().numpy().copy()) for each in [*trained.values(), *velocities]]
        group = OptimizerGroup(*optimisers)
        last: list[Any] = []

        def step(*given: Any) -> list[Any]:
            with Context(TRAINING=1):
                group.zero_grad()
                loss = forward(*given)[0].backward()
                gradients = [each.grad for each in trained.values()]
                Tensor.realize(loss, *gradients, *group.schedule_step())
            return [loss, *gradients]

        compiled = _compiled(step, inputs)

        def call() -> None:
            last[:] = compiled()

        def restart() -> None:
            for tensor, array in state:
                self.upload(tensor, array)

        def result() -> list[Any]:
            samples = ([sample_of(each.numpy()) for each in own] for own in (last[1:], trained.values()))
            return [last[0], *(Tensor(np.concatenate(each)) for each in samples)]

        return Stepping(call, restart, result)


def _batch_norm(x: Any, scale: Any, shift: Any, *running: Any, epsilon: float = 1e-5, **_: object) -> tuple[Any, ...]:
    """In training. That of its ONNX reader passes no gradient through the batch's statistics."""
    axes = (0, *range(2, x.ndim))
    variance = (x - x.mean(axes, keepdim=True).detach()).square().mean(axes)
    return x.batchnorm(scale, shift, x.mean(axes), (variance + epsilon).rsqrt()), *running


def _compiled(function: Callable[..., Any], inputs: Any) -> Callable[[], Any]:
    """Its JIT runs a function once, records the second run and replays from then on. The first call does all three."""
    jit = TinyJit(function)

    def call() -> Any:
        while jit.cnt < 2:
            jit(*inputs)
        return jit(*inputs)

    return call
