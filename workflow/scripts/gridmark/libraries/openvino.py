"""OpenVINO: layers and models on the CPU, and models on Intel's GPUs."""

from typing import Any

import openvino

from gridmark.adapter import Adapter, Call, Description, Returning, Target, Unsupported
from gridmark.base.card_ids import CardId, pci_bus_id
from gridmark.drivers.onnx_graphs import LayerMethods, build_layer
from gridmark.libraries import ONEDNN, ONNX_MODELS, Facts, Look
from gridmark.workloads import Case
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model

FACTS = Facts(variables=(*ONEDNN, "OV_", "TBB_"), models=ONNX_MODELS | {"float16": "onnx"}, look=Look("olive", "dome"))


# For each dtype: the precision of the layers that are not quantised, and the capability that the device needs.
PRECISIONS = {"float32": "f32", "int32": "f32", "int8": "f32", "bfloat16": "bf16", "float16": "f16"}
CAPABILITIES = {"float32": "FP32", "int32": "FP32", "int8": "INT8", "bfloat16": "BF16", "float16": "FP16"}
INTEL = "vendor=0x8086"


class OpenVino(LayerMethods, Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.core, self.device = openvino.Core(), "CPU"
        if target.kind == "gpu":
            self.device = self._card()
        else:  # without hyper-threading it would use fewer threads than asked for
            self.core.set_property("CPU", {"INFERENCE_NUM_THREADS": target.threads, "ENABLE_HYPER_THREADING": True})
        capabilities = self.core.get_property(self.device, "OPTIMIZATION_CAPABILITIES")
        self.dtypes = [dtype for dtype, needed in CAPABILITIES.items() if needed in capabilities]

    def describe(self) -> Description:
        version = openvino.__version__.partition("-")[0]
        if self.device != "CPU":
            return Description(version, "GPU plugin", kind="gpu")
        return Description(version, "CPU plugin", threads=self.core.get_property("CPU", "INFERENCE_NUM_THREADS"))

    def begin(self, case: Case) -> None:
        if case.workload == "dropout":
            raise Unsupported("an inference runtime draws no masks")
        if not isinstance(case, Model) and (self.device != "CPU" or case.dtype in ("int8", "float16")):
            raise Unsupported("only whole models are run on its GPU plugin, in int8 or in float16")
        self.precision = PRECISIONS[case.dtype if case.dtype in self.dtypes else "float32"]

    def model(self, case: Model, *buffers: Array) -> Returning:
        request = self._request(case.path("onnx"))
        if case.dtype == "int8":
            layers = request.get_compiled_model().get_runtime_model().get_ops()
            if not any(layer.rt_info["runtimePrecision"].astype(str) in ("u8", "i8") for layer in layers):
                raise Unsupported("no layer of the model would compute in int8")
        for name, array in zip(case.input_names, buffers, strict=False):
            request.set_tensor(name, openvino.Tensor(array, shared_memory=True))
        return Returning(lambda: request.infer(share_inputs=True, share_outputs=True).to_tuple())

    def _card(self) -> str:
        """The plugin lists other makers' OpenCL devices too, although its kernels are written for Intel's."""
        ask = self.core.get_property
        listed = [name for name in self.core.available_devices if name.startswith("GPU")]
        cards = [name for name in listed if INTEL in ask(name, "DEVICE_ARCHITECTURE")]
        if not cards:
            raise Unsupported("its GPU plugin is for Intel's GPUs, and finds none")
        addresses = (ask(name, "DEVICE_PCI_INFO") for name in cards)
        ids = [CardId(None, pci_bus_id(pci.domain, pci.bus, pci.device, pci.function)) for pci in addresses]
        return str(cards[self.target.among(ids)])

    def _layer(self, workload: str, case: Case, *buffers: Array) -> Call:
        model, inputs, outputs = build_layer(workload, case, *buffers)
        request = self._request(model)
        ports = [*request.model_inputs, *request.model_outputs]
        for port, array in zip(ports, [*inputs.values(), *outputs.values()], strict=True):
            request.set_tensor(port, openvino.Tensor(array.view(f"u{array.itemsize}"), port.shape, port.element_type))
        return lambda: request.infer(share_inputs=True, share_outputs=True)

    def _request(self, model: bytes | str) -> Any:
        # By default, OpenVINO would compute in a 16-bit format if the device has one.
        settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": self.precision}
        try:
            read = self.core.read_model(model)
        except (RuntimeError, openvino.frontend.OpConversionFailure) as error:
            raise Unsupported(str(error)) from error
        compiled = self.core.compile_model(read, self.device, settings)
        if (precision := compiled.get_property("INFERENCE_PRECISION_HINT")) != getattr(openvino.Type, self.precision):
            raise Unsupported(f"would compute in {precision}")
        return compiled.create_infer_request()
