"""The forms in which runtimes read a model, and the function that makes each from another."""

from typing import NamedTuple

CONVERTERS = "gridmark.prepare.converters"
# The first form of a model: its weights, inputs and reference output.
EXPORT = "torch"
# The form that every other is made from. The export of a user's ONNX file already has it.
ONNX = "onnx"


class Form(NamedTuple):
    source: str  # the form that it is made from
    converter: str  # a function that takes the case, the source's folder and a folder to write in
    packages: tuple[str, ...] = ()  # whose versions can change the result
    environment: str | None = None  # a recipe in envs/, if the converter cannot share the default environment


FORMS = {
    ONNX: Form(EXPORT, f"{CONVERTERS}.pytorch:onnx", ("onnx",)),
    "onnx-float16": Form(ONNX, f"{CONVERTERS}.runtimes:onnx_float16", ("onnxruntime",)),
    "onnx-int8": Form(ONNX, f"{CONVERTERS}.runtimes:onnx_int8", ("onnxruntime",)),
    "ncnn": Form(ONNX, f"{CONVERTERS}.runtimes:ncnn", ("pnnx",)),
    "mnn": Form(ONNX, f"{CONVERTERS}.runtimes:mnn", ("mnn",)),
    "litert": Form(ONNX, f"{CONVERTERS}.runtimes:litert", environment="litert"),
    "litert-int8": Form("litert", f"{CONVERTERS}.runtimes:litert_int8", environment="litert-quantiser"),
}


def converter_to(form: str, is_onnx_file: bool) -> str:
    """The function that makes a form, as `module:function`. An exporter takes the case and a folder to write in."""
    if form != EXPORT:
        return FORMS[form].converter
    return f"{CONVERTERS}.{'onnx_file' if is_onnx_file else 'pytorch'}:export"
