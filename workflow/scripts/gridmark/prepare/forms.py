"""The forms in which runtimes read a model, and the function that makes each from another."""

from typing import NamedTuple

CONVERTERS = "gridmark.prepare.converters"
# The first form of a model: its weights, inputs and reference output.
EXPORT = "torch"
# An exporter takes the case and a folder to write in.
NAMED_MODEL_EXPORTER, ONNX_FILE_EXPORTER = f"{CONVERTERS}.pytorch:export", f"{CONVERTERS}.onnx_file:export"


class Form(NamedTuple):
    source: str  # the form that it is made from
    converter: str  # a function that takes the case, the source's folder and a folder to write in
    packages: tuple[str, ...] = ()  # whose versions can change the result
    environment: str | None = None  # a recipe in envs/, if the converter cannot share the default environment


FORMS = {
    "onnx": Form(EXPORT, f"{CONVERTERS}.pytorch:onnx", ("onnx",)),
    "onnx-float16": Form("onnx", f"{CONVERTERS}.runtimes:onnx_float16", ("onnxruntime",)),
    "onnx-int8": Form("onnx", f"{CONVERTERS}.runtimes:onnx_int8", ("onnxruntime",)),
    "ncnn": Form("onnx", f"{CONVERTERS}.runtimes:ncnn", ("pnnx",)),
    "mnn": Form("onnx", f"{CONVERTERS}.runtimes:mnn", ("mnn",)),
    "litert": Form("onnx", f"{CONVERTERS}.runtimes:litert", environment="litert"),
    "litert-int8": Form("litert", f"{CONVERTERS}.runtimes:litert_int8", environment="litert-quantiser"),
}
