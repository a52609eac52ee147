"""Models on MNN, whose wheel has only the CPU's backend."""

from typing import Any

import MNN
import numpy as np

from gridmark.adapter import Adapter, Call, Description, Unsupported
from gridmark.libraries import Facts, Look
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model

FACTS = Facts(
    variables=("MNN_",),
    models={"float32": "mnn", "float16": "mnn", "bfloat16": "mnn"},
    newest_python=(3, 14),
    look=Look("green", "post"),
)


PRECISIONS = {"float32": "high", "float16": "low", "bfloat16": "lowBF"}
# By default, MNN chooses Winograd tiles so large that errors reach 10⁻³.
WINOGRAD_LEVEL, SMALLEST_TILES = 3, 0


class Mnn(Adapter):
    computes_with_numpy = False
    dtypes = tuple(PRECISIONS)

    def describe(self) -> Description:
        return Description(MNN.version(), "CPU")

    def model(self, case: Model, *buffers: Array) -> Call:
        interpreter = MNN.Interpreter(case.path("mnn"))
        interpreter.setSessionHint(WINOGRAD_LEVEL, SMALLEST_TILES)
        settings = {"backend": "CPU", "numThread": self.target.threads, "precision": PRECISIONS[case.dtype]}
        try:
            session = interpreter.createSession(settings)
        except Exception as error:  # which is all that it raises for a graph that it cannot size
            raise Unsupported("MNN cannot make a session of the model") from error
        inputs = [interpreter.getSessionInput(session, name) for name in case.input_names]
        outputs = [interpreter.getSessionOutput(session, name) for name in case.output_names]
        hosts = [_on_host(tensor) for tensor in [*inputs, *outputs]]
        arrays = [host.getNumpyData().reshape(-1) for host in hosts]
        given, parts = buffers[:-1], case.parts(buffers[-1])
        if [array.size for array in arrays] != [array.size for array in [*given, *parts]]:
            raise Unsupported("MNN cannot tell the shapes of the model's outputs")
        feeds = list(zip(inputs, hosts, arrays, given, strict=False))
        fetches = list(zip(outputs, hosts[len(inputs) :], arrays[len(inputs) :], parts, strict=True))

        def call() -> None:
            for tensor, host, array, source in feeds:
                array[:] = source.reshape(-1)
                tensor.copyFrom(host)
            if interpreter.runSession(session):
                raise Unsupported("one of MNN's layers refuses its input")
            for tensor, host, array, part in fetches:
                tensor.copyToHostTensor(host)
                part.reshape(-1)[:] = array

        return call


def _on_host(tensor: Any) -> Any:
    """A host tensor of the same shape in NCHW order. The session's tensor may be packed by channels."""
    shape, is_float = tensor.getShape() or (1,), tensor.getDataType() == MNN.Halide_Type_Float
    kind, dtype = (MNN.Halide_Type_Float, np.float32) if is_float else (MNN.Halide_Type_Int, np.int32)
    return MNN.Tensor(shape, kind, np.zeros(shape, dtype), MNN.Tensor_DimensionType_Caffe)
