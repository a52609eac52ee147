"""ONNX Runtime on the CPU."""

from functools import partial

import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as HasNoKernel

from gridmark.adapter import Call, Description, Target, Unsupported
from gridmark.libraries.onnx_graphs import OnnxAdapter
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array

PROVIDER = "CPUExecutionProvider"


class OnnxRuntime(OnnxAdapter):
    # On the CPU it would compute float16 in float32.
    dtypes = ("float32", "float64", "int8", "int32")

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        onnxruntime.disable_telemetry_events()
        self.options = onnxruntime.SessionOptions()
        self.options.intra_op_num_threads = target.threads

    def describe(self) -> Description:
        return Description(onnxruntime.__version__, PROVIDER, threads=self.options.intra_op_num_threads)

    def begin(self, case: Case) -> None:
        if case.dtype == "float64" and case.workload in ("rnn", "dropout"):
            raise Unsupported(f"does not compute {case.workload} wholly in float64")

    def compiled(self, model: bytes, inputs: dict[str, Array], outputs: dict[str, Array]) -> Call:
        try:
            session = onnxruntime.InferenceSession(model, self.options, [PROVIDER])
        except HasNoKernel as error:
            raise Unsupported(str(error)) from error
        binding = session.io_binding()
        for bind, named in [(binding.bind_input, inputs), (binding.bind_output, outputs)]:
            for name, array in named.items():
                bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        return partial(session.run_with_iobinding, binding)
