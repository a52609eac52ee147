"""Models on LiteRT's interpreter, with its XNNPACK delegate."""

import re
from importlib.metadata import version

from ai_edge_litert.interpreter import Interpreter

from gridmark.adapter import Adapter, Description, Returning, Unsupported
from gridmark.libraries import Facts, Look
from gridmark.workloads.dtypes import Array
from gridmark.workloads.model import Model

FACTS = Facts(
    variables=("TFLITE_",),
    models={"float32": "litert", "int8": "litert-int8"},
    newest_python=(3, 14),
    look=Look("sky", "slash"),
)


class LiteRt(Adapter):
    computes_with_numpy = False
    dtypes = ("float32", "int8")

    def describe(self) -> Description:
        return Description(version("ai-edge-litert"), "XNNPACK")

    def model(self, case: Model, *buffers: Array) -> Returning:
        try:
            interpreter = Interpreter(case.path("tflite"), num_threads=self.target.threads)
            interpreter.allocate_tensors()
        except (RuntimeError, ValueError) as error:
            raise Unsupported(str(error)) from error
        details = [*interpreter.get_input_details(), *interpreter.get_output_details()]
        # Quantising adds text around a tensor's name.
        tensors = {re.findall(r"gridmark_[a-z]+\d+", detail["name"])[0]: detail for detail in details}
        feeds = [(tensors[name], array) for name, array in zip(case.input_names, buffers, strict=False)]
        outputs = [tensors[name]["index"] for name in case.output_names]

        def call() -> list[Array]:
            for tensor, array in feeds:
                interpreter.set_tensor(tensor["index"], array.astype(tensor["dtype"], copy=False))
            interpreter.invoke()
            return list(map(interpreter.get_tensor, outputs))

        return Returning(call)
