"""Our calls into CuPy, cuBLAS and ONNX Runtime's CUDA provider, checked against the real packages, with no GPU."""

import inspect
import re
import sys
from functools import partial
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

from gridmark.adapter import Returning, Target, Unsupported
from gridmark.config import Configuration
from gridmark.libraries import cublas as our_cublas
from gridmark.libraries.cupy import CuPy
from gridmark.libraries.onnxruntime import CUDA_PROVIDER, OnnxRuntime
from gridmark.selftest.cases import study_of
from gridmark.worker.loading import method_for
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.routines import ROUTINES, Routine
from project import need_system_package

TARGET = Target("gpu", 1, runtime="cuda")


@pytest.fixture
def cupy():
    need_system_package(find_spec("cupy"), "CuPy, which imports without a GPU")
    return __import__("cupy")


def require_accepted(function, *arguments, **keywords):
    """Raise TypeError unless CuPy's function takes these arguments."""
    if kind := {"ufunc": "plain", "_GUFunc": "general"}.get(type(function).__name__):
        # Both take *args. Only a plain ufunc takes its output there.
        most = function.nin + function.nout if kind == "plain" else function._signature.count("(") - 1
        if len(arguments) > most or set(keywords) - {"out", "dtype", "casting"}:
            raise TypeError(f"{function.__name__} does not take {len(arguments)} arguments and {list(keywords)}")
    else:
        signature_of(function).bind(*arguments, **keywords)


def signature_of(function):
    try:
        return inspect.signature(function)
    except ValueError:  # Cython has put it into the first line of the docstring
        parameters = function.__doc__.partition("\n")[0].partition("(")[2].rpartition(")")[0]
        without_types = re.sub(r"(^|, )(\w+ )+", r"\1", parameters)
        return inspect.signature(eval(f"lambda {without_types}: 0"))


class Checked:
    """Has only what `real` has, takes only the arguments that it takes, and lets NumPy do the work."""

    def __init__(self, real, worker):
        self.real, self.worker = real, worker

    def __getattr__(self, name):
        real, worker = getattr(self.real, name), getattr(self.worker, name)
        if isinstance(real, ModuleType) or isinstance(worker, SimpleNamespace):
            return Checked(real, worker)

        def call(*arguments, **keywords):
            require_accepted(real, *arguments, **keywords)
            return worker(*arguments, **keywords)

        return call if callable(worker) else worker


class OnCard(np.ndarray):
    data = property(lambda self: SimpleNamespace(ptr=self.ctypes.data))

    def set(self, array):
        require_accepted(sys.modules["real_cupy"].ndarray.set, self, array)
        np.copyto(self, array, casting="no")

    def get(self, **keywords):
        require_accepted(sys.modules["real_cupy"].ndarray.get, self, **keywords)
        np.copyto(out := keywords.get("out", np.empty(self.shape, self.dtype)), self, casting="no")
        return out


@pytest.fixture
def checked_cupy(cupy, monkeypatch):
    from cupy_backends.cuda.libs import cublas

    card = SimpleNamespace(id=0, use=tuple, cublas_handle=1)
    assert all(hasattr(cupy.cuda.Device, name) for name in vars(card))
    runtime = SimpleNamespace(
        is_hip=False,
        getDeviceProperties=lambda index: {"major": 9, "minor": 0},
        deviceSynchronize=tuple,
        driverGetVersion=lambda: 13000,
    )
    cuda = SimpleNamespace(runtime=runtime, is_available=lambda: True, Device=lambda index: card)
    on_numpy = SimpleNamespace(**{name: getattr(np, name) for name in np.__all__} | {"cuda": cuda, "empty": OnCard})
    blas = SimpleNamespace(calls=[], getVersion=lambda handle: 1)
    for name in ["setMathMode", "gemmEx", "gemmStridedBatchedEx"]:
        setattr(blas, name, partial(lambda name, *arguments: blas.calls.append((name, arguments)), name))
    monkeypatch.setitem(sys.modules, "real_cupy", cupy)
    monkeypatch.setitem(sys.modules, "cupy", Checked(cupy, on_numpy))
    monkeypatch.setitem(sys.modules, "cupy_backends.cuda.libs", SimpleNamespace(cublas=Checked(cublas, blas)))
    monkeypatch.setattr("gridmark.libraries.cupy.ordinal_of", lambda target, runtime: 0)
    return SimpleNamespace(cublas=cublas, blas_calls=blas.calls)


@pytest.mark.system_packages
def test_cupy_takes_every_call_of_every_workload(checked_cupy, tmp_path):
    adapter, rng, workloads = CuPy(TARGET), np.random.default_rng(1), set()
    adapter.csr = lambda parts, shape: __import__("scipy.sparse").sparse.csr_array(parts, shape)
    adapter.describe(), adapter.evict_caches()
    cases = study_of(lambda suite: Configuration([], {"suite": suite}), tmp_path).cases
    small = [case for case in cases if not case.is_heavy and case.nbytes < 1e6 and case.dtype in adapter.dtypes]
    for case in small + [Routine(routine=name, size=16) for name in ROUTINES]:
        arrays = [np.zeros(operand.shape, operand.dtype) for operand in [*case.inputs, case.output]]
        try:
            method = method_for(adapter, case)
            case.fill(arrays[:-1], rng)
            buffers = list(map(adapter.allocate, arrays))
            list(map(adapter.upload, buffers, arrays))
            call = method(case, *buffers)
        except Unsupported:
            continue
        result = call.call() if isinstance(call, Returning) else (call(), buffers[-1])[1]
        adapter.download(result.view(OnCard), arrays[-1])
        assert case.reference(arrays[:-1], rng)(arrays[-1]) <= case.tolerance, case
        assert not any(map(adapter.is_overrun, buffers))
        workloads.add(case.workload)
    assert workloads == {case.workload for case in cases if hasattr(adapter, case.workload)} - {"copy"}


@pytest.mark.system_packages
def test_the_check_refuses_what_cupy_refuses(cupy):
    matrix = np.ones((2, 2))
    for attempt in cupy.matmul, partial(require_accepted, cupy.matmul):
        with pytest.raises(TypeError):
            attempt(matrix, matrix, matrix)


@pytest.mark.system_packages
@pytest.mark.parametrize("batch", [1, 3])
def test_each_argument_reaches_the_parameter_of_cublas_that_it_is_meant_for(checked_cupy, batch):
    real, adapter = checked_cupy.cublas, our_cublas.CuBlas(TARGET)
    case = Gemm(m=5, n=7, k=11, a_t=True, batch=batch, dtype="tf32")
    a, b, c = (adapter.allocate(np.empty(operand.shape, operand.dtype)) for operand in [*case.inputs, case.output])
    adapter.describe(), adapter.gemm(case, a, b, c)
    name, arguments = checked_cupy.blas_calls[-1]
    expected = {"transa": real.CUBLAS_OP_T, "transb": real.CUBLAS_OP_N, "m": 5, "n": 7, "k": 11}
    expected |= {"A": a.data.ptr, "B": b.data.ptr, "C": c.data.ptr, "lda": 11, "ldb": 11, "ldc": 5}
    expected |= {"computeType": real.CUBLAS_COMPUTE_32F_FAST_TF32, "algo": real.CUBLAS_GEMM_DEFAULT}
    expected |= {"strideA": 55, "strideB": 77, "strideC": 35, "batchCount": 3} if batch > 1 else {}
    assert signature_of(getattr(real, name)).bind(*arguments).arguments.items() >= expected.items()
    assert "NOT_SUPPORTED" in str(real.CUBLASError(our_cublas.NOT_SUPPORTED))


def test_onnx_runtime_takes_the_calls_for_its_cuda_provider(tmp_path, monkeypatch):
    """Each call goes to the real package, with the CPU in the card's place."""
    places, sessions = [], []

    def to_cpu(owner, name):
        real = getattr(owner, name)

        def call(*arguments):
            places.append(arguments[-2:])
            return real(*arguments[:-2], "cpu", 0)

        monkeypatch.setattr(owner, name, call)

    class Session(onnxruntime.InferenceSession):
        def __init__(self, *arguments, **keywords):
            sessions.append(inspect.signature(super().__init__).bind(*arguments, **keywords).arguments)
            super().__init__(arguments[0], **keywords)

        def get_providers(self):
            return [CUDA_PROVIDER]

    to_cpu(onnxruntime.OrtValue, "ortvalue_from_shape_and_type"), to_cpu(onnxruntime.IOBinding, "bind_output")
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", onnxruntime.get_all_providers)
    monkeypatch.setattr("gridmark.libraries.onnxruntime.ordinal_of", lambda target, runtime: 1)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [3]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "negate", [x], [y])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()

    adapter, values = OnnxRuntime(TARGET), np.arange(3, dtype="float32")
    adapter.upload(buffer := adapter.allocate(values), values)
    call = adapter.model(SimpleNamespace(path=lambda form: model, input_names=["x"], output_names=["y"]), buffer).call
    adapter.download(call()[0], values)
    assert values.tolist() == [0, -1, -2] and places == [("cuda", 1)] * 2 and adapter.describe().kind == "gpu"
    assert sessions[0]["providers"] == [CUDA_PROVIDER]
    assert sessions[0]["provider_options"] == [{"device_id": 1, "use_tf32": 0}]
