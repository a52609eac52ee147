"""Whole models on the real runtimes."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gridmark.plan import make_plans, new_cases
from gridmark.prepare.steps import ENVIRONMENT, pending, take_all
from project import ROOT, need_system_package

RUNTIMES = ["torch", "onnxruntime", "openvino", "ncnn", "ncnn-vulkan", "mnn", "litert", "opencv", "tinygrad"]
# With its loopback down, a namespace has no route at all, and the kernel counts each try to use one.
OFFLINE = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    '"$@"; ended=$?; cat /proc/net/snmp* >snmp; exit $ended',
    "-",
]
IN_ONE_ROUND = """
import sys
sys.path.append(sys.argv.pop())
import conftest, pytest
from gridmark.cli import main

conftest.one_round.__wrapped__(pytest.MonkeyPatch())
sys.argv.append("measure")
main()
"""
ONNX_ADAPTER = """
import numpy as np, onnxruntime
from gridmark.adapter import Adapter, Returning

class Mine(Adapter):
    dtypes = ["float32", "bfloat16"]

    def __init__(self, target, fault=None):
        super().__init__(target)
        self.fault = fault

    def model(self, case, x, output):
        session = onnxruntime.InferenceSession(case.path("onnx"))
        given = {"first": x.copy(), "swapped": x[::-1]}.get(self.fault, x)
        results = []
        def call():
            if self.fault != "replay" or len(results) < 3:
                results.append(session.run(None, {case.input_names[0]: np.ascontiguousarray(given)}))
            return results[-1]
        return Returning(call)
"""


def tries_to_connect(project):
    lines = [line.split() for line in (project.folder / "snmp").read_text().splitlines()]
    counts = dict(zip(*lines[:2], strict=True)) | dict(line for line in lines if len(line) == 2)
    return int(counts["OutNoRoutes"]) + int(counts.get("Ip6OutNoRoutes", 0))


@pytest.mark.system_packages
def test_every_runtime_is_right_and_none_tries_to_connect(project):
    need_system_package(not subprocess.run([*OFFLINE, "true"]).returncode, "a network namespace")
    need_system_package(list(Path("/usr/share/vulkan/icd.d").glob("lvp*")), "Mesa's lavapipe")
    subprocess.run([*OFFLINE, sys.executable, "-c", "import socket; socket.socket().connect_ex(('127.0.0.1', 9))"])
    assert tries_to_connect(project) == 1

    shared = {"workload": "model", "model": "cifar10-quick", "batch": 6}
    benchmarks = [shared | {"libraries": RUNTIMES}]
    benchmarks += [shared | {"libraries": ["onnxruntime", "openvino", "litert", "torch"], "dtype": "int8"}]
    project.write("study.yaml", yaml.safe_dump({"benchmarks": benchmarks}))
    (plan,) = make_plans(project.studies())
    take_all([step for step in pending(planned.step for planned in plan.cases) if step.form == ENVIRONMENT], 120)

    project.preloaded_server = None
    project.wrapper = [*OFFLINE, "env", "-u", "CI"]  # with which OpenVINO is silent anyway
    output = project.snakemake("models")
    assert output.count(": rule export_model") == 1 and output.count(": rule convert_model") == 5
    assert tries_to_connect(project) == 0
    subprocess.run([*project.wrapper, sys.executable, "-c", IN_ONE_ROUND, str(ROOT / "tests")], check=True)
    assert tries_to_connect(project) == 0 and new_cases(make_plans(project.studies())) == [[]]

    rows = project.measure().set_index(["dtype", "library"])
    assert rows.loc[rows["status"] != "ok", "status"].to_dict() == {("int8", "torch"): "unsupported"}, (
        rows["reason"].dropna().tolist()
    )

    single, short = rows.loc["float32"], rows.loc["int8"].drop("torch")
    assert single["error"].max() < 1e-4 < short["error"].min()
    assert (single["weights"] == 145_578).all() and (single["flops"] == 6 * 2 * 12_354_176).all()
    assert single["items_per_s"].tolist() == pytest.approx((6 / single["median_s"]).tolist())
    assert "llvmpipe" in single.loc["ncnn-vulkan", "kernel"] and single.loc["ncnn-vulkan", "device"] == "cpu"


def test_a_wrong_input_is_wrong_and_a_longer_format_is_unsupported(project, converting_here):
    faults = ["first", "swapped", "replay"]
    for fault in ["none", *faults]:
        project.adapter(fault, ONNX_ADAPTER, fault=fault)
    project.models(
        ["none", *faults],
        "mobilenet_v3_small",
        batch=2,
        dimensions={"size": 64},
        dtype=["float32", "bfloat16"],
    )
    rows = project.measure().pivot(index="library", columns="dtype", values="status")
    assert rows.T.to_dict("list") == dict.fromkeys(faults, ["wrong"] * 2) | {"none": ["unsupported", "ok"]}


def test_training_is_checked_on_both_libraries(project, converting_here):
    project.models(["torch", "tinygrad", "onnxruntime"], "cifar10-quick", batch=2, phase="training")
    rows = project.measure().set_index("library")
    assert rows["status"].to_dict() == {"onnxruntime": "unsupported", "tinygrad": "ok", "torch": "ok"}
    assert rows.loc["tinygrad", "compile_s"] > 10 * rows.loc["tinygrad", "median_s"]
