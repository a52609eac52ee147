"""Making a model ready to be measured. This file is data for planning; its neighbours run only in workers."""

import importlib
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Own(NamedTuple):
    """A model that gridmark defines: the function of its name in a module of zoo/."""

    module: str
    dimensions: Mapping[str, int] = {}
    packages: tuple[str, ...] = ()  # that it takes blocks from


OWN = {
    "cifar10-quick": Own("vision"),
    "synnet": Own("vision", {"seed": 1}),
    "ncf": Own("recommenders"),
    "wide-and-deep": Own("recommenders"),
    "din": Own("recommenders", {"sequence": 100}),
    "dien": Own("recommenders", {"sequence": 100}),
    "nmt": Own("speech", {"sequence": 32}),
    "deepspeech": Own("speech", {"sequence": 16}),
    "bert-base": Own("transformers", {"sequence": 128}),
    "gpt2": Own("transformers", {"sequence": 128}),
    "gpt2-prefill": Own("transformers", {"sequence": 128}),
    "gpt2-decode": Own("transformers", {"sequence": 128}),
    **dict.fromkeys(["p1b2", "p3b1", "p3b2"], Own("candle")),
    **dict.fromkeys(["nasnet-mobile", "lc0-10x128"], Own("assembled", packages=("timm",))),
    **dict.fromkeys(
        ["blazeface", "squeezenet-ssd", "yolov4-tiny", "dssd"], Own("detectors", packages=("torchvision",))
    ),
}
# Of any model of torchvision or timm: an image's side.
PACKAGED_DIMENSIONS = ["size"]
TIMM = "timm/"


class Form(NamedTuple):
    """A form of a model that some runtime reads: the function of its name in `module` makes it from `source`."""

    source: str
    module: str = "converters"
    packages: tuple[str, ...] = ()  # whose versions can change the result
    environment: str | None = None  # under envs/, if they cannot share the default one


EXPORT = "torch"
FORMS = {
    "onnx": Form(EXPORT, "export", ("onnx",)),
    "onnx-float16": Form("onnx", packages=("onnxruntime",)),
    "onnx-int8": Form("onnx", packages=("onnxruntime",)),
    "ncnn": Form("onnx", packages=("pnnx",)),
    "mnn": Form("onnx", packages=("mnn",)),
    "litert": Form("onnx", environment="litert"),
    "litert-int8": Form("litert", environment="litert-quantiser"),
}


def maker_of(form: str, is_file: bool) -> Callable[..., None]:
    exporter = "onnx_files" if is_file else "export"
    module, name = (exporter, "export") if form == EXPORT else (FORMS[form].module, form.replace("-", "_"))
    function: Callable[..., None] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    return function
