"""Converters from ONNX to each runtime's format. Each reads the model in `source` and writes into `folder`."""

import importlib.util
import os
import resource
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from gridmark.base.errors import Unavailable, Unsupported
from gridmark.workloads.model import Model

PER_CHANNEL_OPSET = 13
PRODUCTS = ["Conv", "Gemm", "MatMul"]
INTEGER_KERNELS = {"QLinearConv", "QLinearMatMul", "QGemm", "MatMulIntegerToFloat"}


def onnx_float16(case: Model, source: Path, folder: Path) -> None:
    import onnx
    from onnxruntime.transformers.float16 import convert_float_to_float16

    from gridmark.prepare.converters.onnx_io import save

    save(convert_float_to_float16(onnx.load(source / "model.onnx"), keep_io_types=True), folder / "model.onnx")


def onnx_int8(case: Model, source: Path, folder: Path) -> None:
    """Static quantisation, calibrated on the inputs that will be measured."""
    import onnx
    import onnxruntime
    from onnxruntime.quantization import QuantType, quantize_static

    from gridmark.prepare.converters.onnx_io import is_large

    batches, quantised = iter([case.exported_inputs()]), folder / "model.onnx"
    reader = SimpleNamespace(get_next=lambda: next(batches, None))
    # reduce_range: on a CPU without VNNI, sums of products saturate with full 8-bit weights.
    types = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QInt8, "reduce_range": True}
    model = onnx.load(source / "model.onnx")
    if next(opset.version for opset in model.opset_import if opset.domain in ("", "ai.onnx")) < PER_CHANNEL_OPSET:
        model = onnx.version_converter.convert_version(model, PER_CHANNEL_OPSET)
    # A transformer's masks and norms lose too much in 8 bits, so only its matrix products are quantised.
    if {node.op_type for node in model.graph.node} >= {"Softmax", "MatMul"}:
        types |= {"op_types_to_quantize": PRODUCTS}
    quantize_static(model, quantised, reader, per_channel=True, use_external_data_format=is_large(model), **types)

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
    with TemporaryDirectory(dir=folder) as scratch:
        options.optimized_model_filepath = fused = f"{scratch}/fused.onnx"
        onnxruntime.InferenceSession(quantised, options, ["CPUExecutionProvider"])
        nodes = onnx.load(fused, load_external_data=False).graph.node
    in_float = {name for node in nodes if node.op_type == "DequantizeLinear" for name in node.output}
    if any(node.op_type.removeprefix("Fused") in PRODUCTS and set(node.input[:2]) <= in_float for node in nodes):
        raise Unsupported("a quantised layer of the model would compute in float32")
    if not {node.op_type for node in nodes} & INTEGER_KERNELS:
        raise Unsupported("no layer of the model would compute in int8")


def ncnn(case: Model, source: Path, folder: Path) -> None:
    # Only locate pnnx: importing it would import PyTorch.
    if not (package := importlib.util.find_spec("pnnx")) or not package.origin:
        raise Unavailable("pip install pnnx, which is ncnn's converter")
    command = [str(Path(package.origin).with_name("pnnx")), "model.onnx", "fp16=0"]
    _link(source, folder)
    # On some long graphs pnnx would take all of the machine's memory.
    limit = (2 << 30) + 20 * sum(path.stat().st_size for path in source.glob("model.onnx*"))
    bound = partial(resource.setrlimit, resource.RLIMIT_DATA, (limit, limit))
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", preexec_fn=bound)
    if done.returncode:
        raise Unsupported(f"pnnx ended with status {done.returncode}: {done.stderr.strip().rpartition(chr(10))[2]}")
    _keep(folder, {"model.ncnn.param": "model.param", "model.ncnn.bin": "model.bin"})


def mnn(case: Model, source: Path, folder: Path) -> None:
    import _tools  # its wrapper MNN.tools would run pip and upload a machine id

    converted = folder / "model.mnn"
    files = ["--modelFile", str(source / "model.onnx"), "--MNNModel", str(converted)]
    # By default the converter approximates GELU, and emits recurrent layers that an MNN session cannot run.
    _tools.mnnconvert(["mnnconvert", "-f", "ONNX", *files, "--useGeluApproximation", "0", "--useOriginRNNImpl"])
    if not converted.exists():
        raise Unsupported("MNN's converter refuses the model")


def litert(case: Model, source: Path, folder: Path) -> None:
    import onnx2tf

    os.environ["PATH"] = f"{sys.prefix}/bin:{os.environ['PATH']}"  # onnx2tf runs its simplifier as a program
    shutil.copytree(source, work := folder / "work")  # onnx2tf overwrites its input
    try:
        onnx2tf.convert(
            input_onnx_file_path=str(work / "model.onnx"),
            output_folder_path=str(work),
            keep_shape_absolutely_input_names=case.input_names,  # otherwise it converts image inputs to NHWC
            non_verbose=True,
        )
    except (RuntimeError, SystemExit) as error:
        raise Unsupported(f"onnx2tf refuses the model: {error.__cause__ or error}") from error
    _keep(folder, {"work/model_float32.tflite": "model.tflite"})


def litert_int8(case: Model, source: Path, folder: Path) -> None:
    """Quantise LiteRT's float32 model. Inputs and outputs stay in float32, as on the other runtimes."""
    from ai_edge_quantizer import quantizer, recipe

    # The quantiser fails on the constant of PADV2, which onnx2tf puts before a padded pool.
    kept = ["INPUT", "OUTPUT", "PADV2"]
    in_float = [{"regex": ".*", "operation": name, "algorithm_key": "no_quantize"} for name in kept]
    tool = quantizer.Quantizer(str(source / "model.tflite"), [*recipe.static_wi8_ai8(), *in_float])
    ranges = tool.calibrate({"serving_default": [case.exported_inputs()]})
    tool.quantize(ranges).export_model(str(folder / "model.tflite"))


def _link(source: Path, folder: Path) -> None:
    """Link the model into `folder`, for a converter that writes next to its input."""
    for path in source.glob("model.onnx*"):
        (folder / path.name).symlink_to(path)


def _keep(folder: Path, names: dict[str, str]) -> None:
    """Rename the files in `names`, and delete everything else in the folder."""
    for old, new in names.items():
        (folder / old).rename(folder / new)
    for path in folder.iterdir():
        if path.name in names.values():
            continue
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
