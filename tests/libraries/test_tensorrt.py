"""The TensorRT adapter without a GPU: a stand-in computes on the host, and is held to the real bindings' signatures."""

import ctypes
import inspect
import json
import re
import sys
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from gridmark.adapter import Target, Unsupported
from gridmark.libraries.tensorrt import TensorRt
from gridmark.workloads.model import MANIFEST, Model
from project import need

# The C functions that the bindings import. They load against a library in which these do nothing.
IMPORTED = """createInferBuilder_INTERNAL createInferRefitter_INTERNAL createInferRuntime_INTERNAL
    createNvOnnxParserRefitter_INTERNAL createNvOnnxParser_INTERNAL getBuilderPluginRegistry getNvOnnxParserVersion
    getPluginRegistry initLibNvInferPlugins"""
X, Y = "gridmark_input0", "gridmark_output0"


class OnCard(np.ndarray):
    data = property(lambda self: SimpleNamespace(ptr=self.ctypes.data))

    def get(self):
        return np.array(self)


def stand_in(real):
    """Classes named as TensorRT's, for a model whose output is the argmax of each row of its input."""
    state = SimpleNamespace(builds=[], output_shape=(2,))

    class Builder:
        def __init__(self, logger): ...
        def create_network(self): ...

        def create_builder_config(self):
            return IBuilderConfig()

        def build_serialized_network(self, network, config):
            state.builds.append(config.flags)
            return memoryview(b"engine")

    class IBuilderConfig:
        flags = 1 << int(real.BuilderFlag.TF32)

        def clear_flag(self, flag):
            self.flags &= ~(1 << int(flag))

    class OnnxParser:
        num_errors = 1

        def __init__(self, network, logger): ...

        def parse_from_file(self, model):
            return "odd" not in model

        def get_error(self, index):
            return ParserError()

    class ParserError:
        def desc(self):
            return "no importer for Odd"

    class Runtime:
        def __init__(self, logger): ...

        def deserialize_cuda_engine(self, serialized_engine):
            return ICudaEngine() if serialized_engine == b"engine" else None

    class ICudaEngine:
        num_io_tensors = 2

        def get_tensor_name(self, index):
            return [X, Y][index]

        def get_tensor_dtype(self, name):
            return {X: real.float32, Y: real.int64}[name]

        def create_execution_context(self):
            return IExecutionContext()

    class IExecutionContext:
        def get_tensor_shape(self, name):
            return real.Dims({X: (2, 3), Y: state.output_shape}[name])

        def set_tensor_address(self, name, memory):
            setattr(self, name, np.ctypeslib.as_array((ctypes.c_uint8 * {X: 24, Y: 16}[name]).from_address(memory)))

        def execute_async_v3(self, stream_handle):
            getattr(self, Y).view("int64")[:] = getattr(self, X).view("float32").reshape(2, 3).argmax(1)
            return stream_handle != 0

    classes = {name: value for name, value in locals().items() if inspect.isclass(value)}
    return SimpleNamespace(**vars(real) | classes, state=state, replaced=classes)


@pytest.fixture
def real(tmp_path, compile_c):
    need(find_spec("tensorrt_bindings"), "tensorrt-cu13-bindings")
    (source := tmp_path / "empty.c").write_text("".join(f"int {name}() {{ return 0; }}" for name in IMPORTED.split()))
    for name in ["libnvinfer.so.11", "libnvinfer_plugin.so.11", "libnvonnxparser.so.11"]:
        ctypes.CDLL(compile_c(source, tmp_path / name, f"-Wl,-soname,{name}"))
    return import_module("tensorrt_bindings")


@pytest.fixture
def adapter(real, monkeypatch):
    card = {"name": b"H100", "major": 9, "minor": 0, "multiProcessorCount": 132}

    def on_the_host(self, target):
        cuda = SimpleNamespace(
            Stream=lambda: SimpleNamespace(ptr=7), runtime=SimpleNamespace(is_hip=False, driverGetVersion=lambda: 13000)
        )
        self.xp, self.card = SimpleNamespace(cuda=cuda, __version__="14"), card

    monkeypatch.setitem(sys.modules, "tensorrt", stand_in(real))
    monkeypatch.setattr("gridmark.libraries.cupy.CuPyAdapter.__init__", on_the_host)
    monkeypatch.setattr(TensorRt, "allocate", lambda self, like: np.empty_like(like).view(OnCard))
    return TensorRt(Target("gpu", 1, runtime="cuda"))


def model_in(folder):
    folder.mkdir()
    (folder / MANIFEST).write_text(json.dumps({"inputs": [[[2, 3], "float32"]], "outputs": [[2]]}))
    return Model(model="mine", exported=str(folder), converted=str(folder))


def test_the_stand_in_has_only_the_real_attributes_and_signatures(real):
    for name, ours in stand_in(real).replaced.items():
        for attribute, value in vars(ours).items():
            if inspect.isfunction(value) and attribute != "__annotate_func__":
                # pybind11 puts each overload's signature in the docstring. Those with a default may be left out.
                overloads = re.findall(
                    rf"{attribute}\((self: .*)\) ->", getattr(getattr(real, name), attribute).__doc__
                )
                required = [
                    [part.partition(":")[0] for part in re.split(r", (?=\w+: )", overload) if " = " not in part]
                    for overload in overloads
                ]
                assert list(inspect.signature(value).parameters) in required, (name, attribute)
            elif not attribute.startswith("__"):
                assert hasattr(getattr(real, name), attribute)


def test_a_model_is_built_once_without_tf32_and_runs_on_the_buffers(adapter, tmp_path):
    case, found = model_in(tmp_path / "model"), np.empty(2, "float32")
    x = np.array([[0, 5, 1], [1, 2, 9]], "float32").view(OnCard)
    for _ in range(2):
        (output,) = adapter.model(case, x, None).call()
    adapter.download(output, found)
    assert found.tolist() == [1, 2] and adapter.trt.state.builds == [0]
    assert adapter.describe().version.startswith("11.")


def test_what_it_cannot_run_is_unsupported(adapter, tmp_path):
    x = np.zeros((2, 3), "float32").view(OnCard)
    with pytest.raises(Unsupported, match="no importer for Odd"):
        adapter.model(model_in(tmp_path / "odd"), x, None)
    with pytest.raises(Unsupported, match="float64 as float32"):
        adapter.model(case := model_in(tmp_path / "model"), x.astype("float64"), None)
    adapter.trt.state.output_shape = (-1,)
    with pytest.raises(Unsupported, match="depends on the values"):
        adapter.model(case, x, None)
    with pytest.raises(Unsupported, match="NVIDIA"):
        TensorRt(Target("cpu", 1))
