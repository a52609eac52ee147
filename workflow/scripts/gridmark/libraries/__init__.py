"""The built-in adapters and libraries, as data: planning reads this file and imports none of its neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass, field

BLAS_VENDORS = ("openblas", "mkl", "blis")
OPENBLAS = ("OPENBLAS_", "GOTO_")
OPENMP = ("OMP_", "GOMP_", "KMP_")
BLAS = (*OPENBLAS, *OPENMP, "MKL_", "BLIS_")
OPENCL = ("POCL_", "PYOPENCL_BUILD_OPTIONS", "CL_CONFIG_", "DPCPP_CPU_", "SYCL_CPU_", "CLBLAST_")
ONEDNN = (*OPENMP, "ONEDNN_", "DNNL_")
NUMPY = (*BLAS, "NPY_", "NUMPY_")
CUDA = ("CUBLAS", "NVIDIA_TF32_", "CUDA_LAUNCH_")
TORCH = (*BLAS, *ONEDNN, *CUDA, "TORCH_", "PYTORCH_", "ATEN_", "ROCBLAS_", "HIPBLASLT_")
TINYGRAD = ("BEAM", "JIT", "NOOPT", "WINO", "FUSE_", "TC_", "DEFAULT_FLOAT")


@dataclass(frozen=True)
class AdapterFacts:
    # Beginnings of the names of environment variables that can change the library's speed.
    variables: tuple[str, ...]
    # Each option's valid values; none listed means any.
    options: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    uses_opencl: bool = False
    # For each dtype, the form in which it reads a model.
    models: Mapping[str, str] = field(default_factory=dict)
    trains: bool = False
    has_cuda_build: bool = False  # in envs/cuda.yaml
    # It runs a program that reports on itself. config/programs.py has its options.
    is_program: bool = False


def _always(form: str) -> dict[str, str]:
    return dict.fromkeys(["float32", "float16", "bfloat16"], form)


ONNX = _always("onnx") | {"float16": "onnx-float16", "int8": "onnx-int8"}


# An adapter's module is its name, with underscores for hyphens.
ADAPTERS = {
    "numpy": AdapterFacts(NUMPY),
    "cblas": AdapterFacts(BLAS, {"path": (), "vendor": BLAS_VENDORS}),
    "onednn": AdapterFacts(ONEDNN, {"path": ()}),
    "clblast": AdapterFacts(OPENCL, {"path": (), "tuning": ()}, uses_opencl=True),
    "clblas": AdapterFacts((*OPENCL, "AMD_CLBLAS_", "CLBLAS_"), {"path": ()}, uses_opencl=True),
    "miopengemm": AdapterFacts(OPENCL, {"path": ()}, uses_opencl=True),
    "cublas": AdapterFacts((*CUDA, "CUPY_"), has_cuda_build=True),
    "cupy": AdapterFacts((*CUDA, "CUPY_"), has_cuda_build=True),
    "torch": AdapterFacts(
        (*TORCH, "TORCHINDUCTOR_"),
        {"compile": (True, False)},
        models=_always("torch"),
        trains=True,
        has_cuda_build=True,
    ),
    "onnxruntime": AdapterFacts(("ORT_", "MLAS_", *CUDA), models=ONNX, has_cuda_build=True),
    "openvino": AdapterFacts((*ONEDNN, "OV_", "TBB_"), models=ONNX | _always("onnx")),
    "ncnn": AdapterFacts((*OPENMP, "NCNN_"), models=_always("ncnn")),
    "ncnn-vulkan": AdapterFacts((*OPENMP, "NCNN_", "VK_", "MESA_", "LP_", "GALLIVM_"), models=_always("ncnn")),
    "mnn": AdapterFacts(("MNN_",), models=_always("mnn")),
    "litert": AdapterFacts(("TFLITE_",), models={"float32": "litert", "int8": "litert-int8"}),
    "opencv": AdapterFacts(("OPENCV_",), models=ONNX),
    "tinygrad": AdapterFacts((*OPENCL, *TINYGRAD), uses_opencl=True, models=ONNX, trains=True),
    "scikit-learn": AdapterFacts((*NUMPY, "SKLEARN_")),
    "mlpack": AdapterFacts(NUMPY),
    "rnnoise": AdapterFacts((), {"path": ()}),
    "command": AdapterFacts((*BLAS, *ONEDNN, *OPENCL), is_program=True),
    "python": AdapterFacts(("PYTHON_JIT", "PYTHONMALLOC")),
    "opencl": AdapterFacts(OPENCL, {"form": ("cpu", "gpu")}, uses_opencl=True),
    "opencl-naive": AdapterFacts(OPENCL, uses_opencl=True),
}
# A user's adapter may use anything.
USER_ADAPTER = AdapterFacts((*NUMPY, *TORCH, *OPENCL), uses_opencl=True, models=ONNX)

# Each adapter is a library of the same name, but for these two, which stand for several.
LIBRARIES: dict[str, dict[str, str]] = {
    **{name: {"adapter": "cblas", "vendor": name} for name in BLAS_VENDORS},
    **{name: {"adapter": name} for name in ADAPTERS if name not in ("cblas", "command")},
}
