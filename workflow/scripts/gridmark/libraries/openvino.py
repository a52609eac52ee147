"""OpenVINO on the CPU."""

import openvino

from gridmark.adapter import Call, Description, Target, Unsupported
from gridmark.libraries.onnx_graphs import OnnxAdapter
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array

PRECISIONS = {"float32": "f32", "int32": "f32", "bfloat16": "bf16"}


class OpenVino(OnnxAdapter):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.core = openvino.Core()
        settings = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_HYPER_THREADING": True}  # or it would use fewer threads
        self.core.set_property("CPU", settings | {"INFERENCE_NUM_THREADS": target.threads})
        has_bfloat16 = "BF16" in self.core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.dtypes = ["float32", "int32", *["bfloat16"] * has_bfloat16]

    def describe(self) -> Description:
        threads = self.core.get_property("CPU", "INFERENCE_NUM_THREADS")
        return Description(openvino.__version__.partition("-")[0], "CPU plugin", threads=threads)

    def begin(self, case: Case) -> None:
        if case.workload == "dropout":
            raise Unsupported("an inference runtime draws no masks")
        # Left alone, it computes in bfloat16 wherever the CPU has that.
        self.precision = PRECISIONS[case.dtype]
        self.core.set_property("CPU", {"INFERENCE_PRECISION_HINT": self.precision})

    def compiled(self, model: bytes, inputs: dict[str, Array], outputs: dict[str, Array]) -> Call:
        compiled = self.core.compile_model(self.core.read_model(model), "CPU")
        if (precision := compiled.get_property("INFERENCE_PRECISION_HINT")) != getattr(openvino.Type, self.precision):
            raise Unsupported(f"would compute in {precision}")
        request = compiled.create_infer_request()
        ports = [*compiled.inputs, *compiled.outputs]
        for port, array in zip(ports, [*inputs.values(), *outputs.values()], strict=True):
            request.set_tensor(port, openvino.Tensor(array.view(f"u{array.itemsize}"), port.shape, port.element_type))
        return lambda: request.infer(share_inputs=True, share_outputs=True)
