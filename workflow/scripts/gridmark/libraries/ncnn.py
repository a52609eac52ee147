"""Models on ncnn's CPU kernels."""

from typing import Any

import ncnn
import numpy as np

from gridmark.adapter import Adapter, Description, Returning, Target, Unsupported
from gridmark.libraries import OPENMP, Facts, Look
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model

FACTS = Facts(
    variables=(*OPENMP, "NCNN_"),
    models={"float32": "ncnn", "float16": "ncnn", "bfloat16": "ncnn"},
    look=Look("orange", "spark"),
)


# The `batch_index` that tells ncnn that a tensor has no batch axis.
NO_BATCH = 233


class Ncnn(Adapter):
    computes_with_numpy = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.dtypes = ["float32", "float16"] if ncnn.cpu_support_arm_asimdhp() else ["float32"]

    def describe(self) -> Description:
        return Description(ncnn.__version__, "CPU")

    def download(self, buffer: Any, array: Array) -> None:
        np.copyto(array, buffer.numpy(batch_index=0 if buffer.n > 1 else NO_BATCH).reshape(array.shape))

    def model(self, case: Model, *buffers: Array) -> Returning:
        net = self.loaded(case)
        if len(net.output_names()) != len(case.output_names):
            raise Unsupported("pnnx has dropped one of the model's outputs")
        inputs = {f"in{index}": array for index, array in enumerate(buffers[:-1])}
        outputs = [f"out{index}" for index in range(len(case.output_names))]

        def call() -> list[Any]:
            # ncnn has no 64-bit integers, and may overwrite its inputs, so they are cloned.
            arrays = {name: x.astype(np.int32) if x.dtype.kind == "i" else x for name, x in inputs.items()}
            extractor = net.create_extractor()
            for name, array in arrays.items():
                extractor.input(name, ncnn.Mat(array.reshape(len(array), -1) if array.ndim < 2 else array, 0).clone())
            statuses, results = zip(*map(extractor.extract, outputs), strict=True)
            if any(statuses):
                raise Unsupported("one of ncnn's layers refuses its input")
            return list(results)

        return Returning(call)

    def loaded(self, case: Model, net: Any = None) -> Any:
        net = net or ncnn.Net()
        net.opt.num_threads = self.target.threads
        # ncnn enables its 16-bit options by default.
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = case.dtype == "float16"
        net.opt.use_bf16_packed = net.opt.use_bf16_storage = False
        if net.load_param(case.path("param")) or net.load_model(case.path("bin")):
            raise Unsupported("ncnn has no layer for one of the model's operators")
        return net
