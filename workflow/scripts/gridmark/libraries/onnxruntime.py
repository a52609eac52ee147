"""ONNX Runtime: layers and models on the CPU, and models on CUDA."""

from functools import partial
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as HasNoKernel

from gridmark.adapter import Adapter, Call, Description, Returning, Target, Unsupported
from gridmark.drivers.gpu_runtimes import ordinal_of
from gridmark.drivers.onnx_graphs import LayerMethods, build_layer
from gridmark.libraries import CUDA, ONNX_MODELS, Facts, Look
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model

FACTS = Facts(
    variables=("ORT_", "MLAS_", *CUDA),
    models=ONNX_MODELS,
    newest_python=(3, 14),
    look=Look("indigo", "saltire"),
)


CPU_PROVIDER, CUDA_PROVIDER = "CPUExecutionProvider", "CUDAExecutionProvider"


class OnnxRuntime(LayerMethods, Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        onnxruntime.disable_telemetry_events()
        self.options = onnxruntime.SessionOptions()
        self.options.intra_op_num_threads = target.threads
        self.provider, self.settings, self.place = CPU_PROVIDER, {}, ("cpu", 0)
        self.dtypes = ["float32", "float64", "int8", "int32"]  # it would compute float16 in float32
        if target.kind == "gpu" and CUDA_PROVIDER in onnxruntime.get_available_providers():
            onnxruntime.preload_dlls()  # finds CUDA's libraries if pip installed them
            self.provider, self.place = CUDA_PROVIDER, ("cuda", ordinal_of(target, "cuda"))
            self.settings, self.dtypes = {"device_id": self.place[1], "use_tf32": 0}, ["float32", "float16"]
            self.options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    def describe(self) -> Description:
        if self.provider == CUDA_PROVIDER:
            return Description(onnxruntime.__version__, CUDA_PROVIDER, kind="gpu")
        return Description(onnxruntime.__version__, CPU_PROVIDER, threads=self.options.intra_op_num_threads)

    def begin(self, case: Case) -> None:
        if self.provider == CUDA_PROVIDER and not isinstance(case, Model):
            raise Unsupported("only whole models are run on its GPU provider")
        if case.dtype == "float64" and case.workload in ("rnn", "dropout"):
            raise Unsupported(f"does not compute {case.workload} wholly in float64")

    def allocate(self, like: Array) -> Any:
        if self.provider == CPU_PROVIDER:
            return super().allocate(like)
        return onnxruntime.OrtValue.ortvalue_from_shape_and_type(like.shape, like.dtype, *self.place)

    def upload(self, buffer: Any, array: Array) -> None:
        if self.provider == CPU_PROVIDER:
            super().upload(buffer, array)
        else:
            buffer.update_inplace(np.array(array))

    def download(self, buffer: Any, array: Array) -> None:
        super().download(buffer if isinstance(buffer, np.ndarray) else buffer.numpy(), array)

    def model(self, case: Model, *buffers: Any) -> Returning:
        session = self._session(case.path("onnx"))
        values = map(onnxruntime.OrtValue.ortvalue_from_numpy, buffers) if self.provider == CPU_PROVIDER else buffers
        binding, outputs = session.io_binding(), case.output_names
        for name, value in zip(case.input_names, values, strict=False):
            binding.bind_ortvalue_input(name, value)

        def call() -> Any:
            for name in outputs:  # bound again in every call, since an output's shape may depend on the input
                binding.bind_output(name, *self.place)
            session.run_with_iobinding(binding)
            return binding.get_outputs()

        return Returning(call)

    def _layer(self, workload: str, case: Case, *buffers: Array) -> Call:
        model, inputs, outputs = build_layer(workload, case, *buffers)
        session = self._session(model)
        binding = session.io_binding()
        for bind, named in [(binding.bind_input, inputs), (binding.bind_output, outputs)]:
            for name, array in named.items():
                bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        return partial(session.run_with_iobinding, binding)

    def _session(self, model: bytes | str) -> Any:
        try:
            session = onnxruntime.InferenceSession(
                model, self.options, [self.provider], [self.settings], enable_fallback=0
            )
        except (HasNoKernel, Fail) as error:
            raise Unsupported(str(error)) from error
        if session.get_providers()[0] != self.provider:  # ONNX Runtime only warns when it falls back
            raise Unsupported(f"would run on {session.get_providers()[0]}")
        return session
