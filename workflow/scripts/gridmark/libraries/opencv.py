"""Models on OpenCV's DNN module, on the CPU only. Asked for a GPU, its wheels warn and fall back to the CPU."""

from typing import Any

import cv2
import numpy as np

from gridmark.adapter import Adapter, Description, Returning, Target, Unsupported
from gridmark.libraries import ONNX_MODELS, Facts, Look
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model

FACTS = Facts(variables=("OPENCV_",), models=ONNX_MODELS, look=Look("black", "backslash"))


class OpenCv(Adapter):
    computes_with_numpy = False
    dtypes = ("float32",)

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        cv2.setNumThreads(target.threads)
        cv2.ocl.setUseOpenCL(False)

    def describe(self) -> Description:
        return Description(cv2.__version__, "CPU", threads=cv2.getNumThreads())

    def download(self, buffer: Any, array: Array) -> None:
        np.copyto(array, buffer.reshape(array.shape))

    def model(self, case: Model, *buffers: Array) -> Returning:
        try:
            net = cv2.dnn.readNetFromONNX(case.path("onnx"), cv2.dnn.ENGINE_OPENCV)  # not ONNX Runtime's engine
        except cv2.error as error:
            raise Unsupported(str(error)) from error
        feeds, outputs = list(zip(buffers, case.input_names, strict=False)), case.output_names

        def call() -> Any:
            for feed in feeds:
                net.setInput(*feed)
            try:
                return net.forward(outputs)
            except cv2.error as error:  # it looks at a layer's types and shapes only now
                raise Unsupported(str(error)) from error

        return Returning(call)
