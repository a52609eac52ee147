"""Every workload except GEMM on every built-in library, with small and awkward sizes."""

import os

import pytest
import yaml

from gridmark.libraries import built_in_libraries
from gridmark.workloads import WORKLOADS
from project import ADAPTER, WITHOUT_GEMM, cubes, need

PHASES = ["forward", "backward_data", "backward_weights"]
MATRICES = [{"rows": 12, "columns": 37}, {"rows": 260, "columns": 528}]
IMAGES = {"n": 2, "c": 19, "h": 9, "w": 12, "layout": ["nchw", "nhwc"]}
LINE = {"n": 2, "c": 6, "k": 10, "w": 11, "filter_w": 3, "stride_w": 2, "pad_w": 1, "extra_w": 1, "phase": PHASES}
PLANE = LINE | {"h": 8, "filter_h": 2, "dilation_h": 2}
SHAPES = {
    "conv1d": [LINE],
    "conv2d": [
        PLANE | {"layout": ["nchw", "nhwc"]},
        PLANE | {"groups": 2, "extra_w": 0},
        {"n": 3, "c": 20, "k": 33, "h": 7, "w": 7, "filter_h": 1, "filter_w": 1, "phase": PHASES},
    ],
    "conv3d": [PLANE | {"d": 4, "filter_d": 3, "pad_d": 2, "layout": "nhwc"}],
    "deconv1d": [LINE | {"groups": 2}],
    "deconv2d": [PLANE | {"layout": "nhwc"}],
    "deconv3d": [PLANE | {"d": 4, "filter_d": 3, "stride_d": 3}],
    "max_pool": [IMAGES | {"filter_h": 3, "filter_w": 2, "stride_h": 2, "pad_h": 1}],
    "average_pool": [IMAGES | {"filter_h": 3, "filter_w": 2, "stride_h": 2, "pad_h": 1}],
    "batch_norm": [IMAGES],
    "lrn": [IMAGES],
    "fully_connected": [{"batch": [1, 19], "features": 70, "outputs": 45}],
    "attention": [
        {"batch": 2, "heads": 3, "queries": 17, "keys": 17, "head_size": 8, "causal": [False, True]},
        {"batch": 2, "heads": 6, "kv_heads": 2, "queries": 17, "keys": 17, "head_size": 8, "causal": True},
        {"heads": 4, "kv_heads": 1, "queries": 1, "keys": 33, "head_size": 8},
    ],
    "rope": [{"batch": 2, "heads": 3, "tokens": [1, 17], "head_size": 10}],
    "rnn": [
        {"batch": 5, "timesteps": 6, "features": 7, "hidden": 18, "cell": ["vanilla", "lstm", "gru"]}
        | {"bidirectional": [False, True], "phase": ["forward", "backward"]}
    ],
    "sparse_gemm": [{"m": 50, "n": [1, 9], "k": 70, "storage": ["csr", "dense"]}],
    "all_reduce": [{"size": [1, 70_001]}],
    "matmul_sum": [{"size": 35}],
    "sine_model": [{"size": 35}],
    "cube": [shape | {"dtype": ["float32", "int32"]} for shape in MATRICES],
    **{name: [{"size": 70_001}] for name in ["fma", "copy", "launch", "transfer"]},
}
ALL = set(WORKLOADS) - {"gemm", "model", "command", "svm", "ica", "qda", "ridge", "denoise", "routine"}
TENSOR_STREAM = {
    *["argmin", "bias_add_grad", "bias_add", "index", "minimum", "sum", "row_sum", "split", "add_n", "softmax"],
    *["matmul_sum", "sine_model", "sigmoid_product", "cube", "dropout"],
}
CONVOLUTIONS = {name for name in ALL if "conv" in name}
ACTIVATIONS, POOLS = {"relu", "sigmoid", "tanh", "gelu"}, {"max_pool", "average_pool"}
NORMS, PEAKS = {"batch_norm", "layer_norm", "rms_norm", "lrn"}, {"fma", "copy", "launch", "transfer"}
SUMS = {"sum", "row_sum", "bias_add_grad"}
ARRAYS = TENSOR_STREAM | (ACTIVATIONS - {"gelu"}) | (NORMS - {"lrn"}) | {"fully_connected", "sparse_gemm", "copy"}
ARRAYS |= {"attention", "swiglu", "rope"}
OPENCL = TENSOR_STREAM | ACTIVATIONS | POOLS | PEAKS | (CONVOLUTIONS - {"conv3d", "deconv3d"}) | {"fully_connected"}
HAS = {
    "torch": ALL - {"fma", "transfer"},
    "numpy": ARRAYS,
    "onnxruntime": ALL - PEAKS - {"sparse_gemm", "all_reduce"},
    "openvino": ALL - PEAKS - {"sparse_gemm", "all_reduce", "dropout"},
    "onednn": CONVOLUTIONS
    | ACTIVATIONS
    | POOLS
    | NORMS
    | SUMS
    | {"softmax", "fully_connected", "rnn", "minimum", "cube", "bias_add", "swiglu"},
    "clblast": {"conv2d", "fully_connected"},
    "python": TENSOR_STREAM | {"conv2d"},
    "opencl": OPENCL,
}


def measured(project, library, workloads, dtypes=None):
    benchmarks = [
        {"workload": name, "libraries": [library], "shapes": SHAPES.get(name, MATRICES)}
        | ({"dtype": dtypes} if dtypes else {})
        for name in sorted(workloads)
    ]
    project.write("study.yaml", yaml.safe_dump({"benchmarks": benchmarks}))
    rows = project.measure()
    if rows["version"].isna().all() and not (library in HAS and os.environ.get("CI")):
        pytest.skip(rows["reason"][0])
    failed = rows[~rows["status"].isin(["ok", "unsupported"])]
    assert failed.empty, "\n".join(map(str, failed[["workload", "dtype", "case", "reason"]].values.tolist()))
    return rows


@pytest.mark.parametrize(
    "library",
    [
        pytest.param(name, marks=pytest.mark.all_cpus) if name in ("opencl", "torch") else name
        for name in built_in_libraries()
        if name not in WITHOUT_GEMM
    ],
)
def test_it_is_right_in_each_workload_that_it_has(project, library):
    rows = measured(project, library, ALL)
    assert set(rows["workload"][rows["status"] == "ok"]) == HAS.get(library, ARRAYS if library == "cupy" else set())
    if library == "torch":
        assert set(rows["status"][rows["workload"].isin(HAS[library])]) == {"ok"}


@pytest.mark.parametrize("library", ["torch", "onednn", "onnxruntime", "openvino", "numpy"])
def test_other_dtypes_are_right_or_unsupported(project, library, dtypes_by_cpu_flags):
    workloads = HAS[library] - PEAKS - {"sparse_gemm", "all_reduce", "cube"}
    rows = measured(project, library, workloads, ["float64", "float16", "bfloat16"])
    passed = rows[rows["status"] == "ok"]
    in_float64 = {
        "torch": workloads,
        "numpy": workloads,
        "onnxruntime": workloads - CONVOLUTIONS - {"average_pool", "dropout", "gelu", "lrn", "rnn"},
    }
    assert set(passed["workload"][passed["dtype"] == "float64"]) == in_float64.get(library, set())
    assert set(passed["dtype"]) - {"float64"} == dtypes_by_cpu_flags - {"int8"}


@pytest.mark.parametrize("library", ["onednn", "onnxruntime"])
def test_it_computes_layers_in_int8(project, library, monkeypatch):
    monkeypatch.setitem(SHAPES, "conv2d", [PLANE | {"phase": "forward", "c": 32, "k": 48, "layout": "nhwc"}])
    assert set(measured(project, library, ["conv2d", "fully_connected"], ["int8"])["status"]) == {"ok"}


def test_torch_compiles_only_models(project):
    project.define("compiled", adapter="torch", compile="true")
    project.suite(["compiled"], cubes(8))
    assert project.studies()[0].libraries["compiled"].options == {"compile": True}
    row = project.measure().iloc[0]
    need(row["status"] != "unavailable", "PyTorch")
    assert (row["status"], row["reason"]) == ("unsupported", "`compile` is for whole models")


def test_a_worker_has_telemetry_off_whatever_the_user_has_set(project, monkeypatch):
    monkeypatch.setenv("OPENVINO_TELEMETRY_OPTOUT", "0")
    check = "import os; assert os.environ['OPENVINO_TELEMETRY_OPTOUT'] == os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    project.adapter("mine", check + ADAPTER)
    project.suite(["mine"], cubes(8))
    assert project.measure()["status"].tolist() == ["ok"]
