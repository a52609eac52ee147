"""TensorRT 11 for whole models. CuPy selects the card and holds the buffers."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from gridmark.adapter import Description, Returning, Target, Unavailable, Unsupported
from gridmark.base.digests import digest
from gridmark.base.errors import Failure
from gridmark.base.files import write_whole
from gridmark.libraries import CUDA, Facts, Look
from gridmark.libraries.cupy import CuPyAdapter
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model

# TensorRT computes in the types that the file states. It refuses the unsigned activations of our int8 files.
FACTS = Facts(
    variables=(*CUDA, "TRT_"), models={"float32": "onnx", "float16": "onnx-float16"}, look=Look("teal", "wye")
)


# Earlier releases choose each layer's precision themselves.
FIRST_STRONGLY_TYPED = 11


class TensorRt(CuPyAdapter):
    dtypes = ("float32", "float16")

    def __init__(self, target: Target) -> None:
        if target.runtime != "cuda":
            raise Unsupported("runs only on NVIDIA's GPUs")
        super().__init__(target)
        try:
            tensorrt = import_module("tensorrt")
        except ModuleNotFoundError as error:
            raise Unavailable("TensorRT is not installed; pip install the tensorrt-cu package for your CUDA") from error
        if int(tensorrt.__version__.partition(".")[0]) < FIRST_STRONGLY_TYPED:
            raise Unavailable(f"TensorRT {tensorrt.__version__} is installed; upgrade to {FIRST_STRONGLY_TYPED}")
        self.trt, self.logger = tensorrt, tensorrt.Logger()
        tensorrt.init_libnvinfer_plugins(self.logger, "")
        self.runtime = tensorrt.Runtime(self.logger)
        # On the default stream, TensorRT would wait for the card in every call.
        self.stream = self.xp.cuda.Stream()

    def describe(self) -> Description:
        return replace(super().describe(), version=self.trt.__version__)

    def download(self, buffer: Any, array: Array) -> None:
        np.copyto(array, buffer.get())  # an output of indices or flags becomes float32

    def model(self, case: Model, *buffers: Any) -> Returning:
        engine = self.runtime.deserialize_cuda_engine(self._serialized_engine(case))
        if engine is None or (context := engine.create_execution_context()) is None:
            raise Failure("oom", "TensorRT could not load the model's engine; its message is in the log")
        tensors = dict(zip(case.input_names, buffers, strict=False))
        for name in map(engine.get_tensor_name, range(engine.num_io_tensors)):
            shape, dtype = tuple(context.get_tensor_shape(name)), self.trt.nptype(engine.get_tensor_dtype(name))
            if any(length < 0 for length in shape):
                raise Unsupported("the shape of an output depends on the values of the inputs")
            if name not in tensors:
                tensors[name] = self.allocate(np.empty(shape, dtype))
            if tensors[name].dtype != dtype:
                raise Unsupported(f"would read an input of {tensors[name].dtype} as {np.dtype(dtype)}")
            context.set_tensor_address(name, tensors[name].data.ptr)
        outputs, stream = [tensors[name] for name in case.output_names], self.stream.ptr

        def call() -> list[Any]:
            if not context.execute_async_v3(stream):
                raise Failure("crashed", "TensorRT could not run the model; its message is in the log")
            return outputs

        return Returning(call)

    def _serialized_engine(self, case: Model) -> bytes:
        """Building one times many kernels and can take minutes, so later rounds read it from beside the model."""
        setting = digest(repr(self.describe()), str(self.card["name"]), self.card["multiProcessorCount"])
        if not (path := Path(case.path(f"{setting[:12]}.engine"))).exists():
            write_whole(path, self._build(case.path("onnx")), durable=True)
        return path.read_bytes()

    def _build(self, model: str) -> bytes:
        builder = self.trt.Builder(self.logger)
        network, config = builder.create_network(), builder.create_builder_config()
        parser = self.trt.OnnxParser(network, self.logger)
        if not parser.parse_from_file(model):
            errors = (parser.get_error(index).desc() for index in range(parser.num_errors))
            raise Unsupported(f"cannot read the model: {'; '.join(errors)}")
        config.clear_flag(self.trt.BuilderFlag.TF32)  # on by default
        if (engine := builder.build_serialized_network(network, config)) is None:
            raise Unsupported("cannot build an engine for the model; TensorRT's message is in the log")
        return bytes(engine)
