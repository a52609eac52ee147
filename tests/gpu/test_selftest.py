"""`gridmark selftest` on the CPU, and the parts of the GPU path that need no driver."""

import json
import socket
from importlib.util import find_spec

import numpy as np
import pytest
import torch
import yaml
from typer.testing import CliRunner

from gridmark.adapter import Target
from gridmark.cli import app
from gridmark.config import Configuration
from gridmark.libraries.torch import Torch
from gridmark.selftest import candidates
from gridmark.selftest.cases import study_of
from gridmark.workloads import WORKLOADS
from gridmark.workloads.dtypes import FLOAT8, decoded, encoded
from gridmark.workloads.gemm import Gemm
from project import ADAPTER, need


def test_every_workload_has_a_case(tmp_path):
    study = study_of(lambda suite: Configuration([], {"suite": suite}), tmp_path)
    assert {case.workload for case in study.cases} == set(WORKLOADS) - {"command"}


def test_the_file_names_the_one_broken_library_and_nothing_private(project, one_round, monkeypatch):
    """With one false kernel of the ten. tests/measure/test_false_kernels.py has a larger gallery."""
    functions = candidates._functions
    monkeypatch.setattr(candidates, "_functions", lambda file: functions(file)[-1:])
    monkeypatch.setattr(candidates, "HOST_TOLERANCE", 100)  # other tests take the CPU from the kernel that spins
    project.adapter("broken", ADAPTER.replace("np.matmul(a, b, out=c)", "c.fill(1)"))
    project.write("config/config.yaml", yaml.safe_dump({"libraries": project.config["libraries"]}))
    result = CliRunner().invoke(app, ["selftest", "--config", "library=numpy,broken", "workload=relu,launch,gemm"])
    assert result.exit_code == 1 and "clips_large_values" in result.output, result.output
    text = (project.folder / "gridmark-selftest.json").read_text()
    report = json.loads(text)
    assert report["problems"] and all(line.startswith("broken on gemm") for line in report["problems"])
    passed = {(found["part"], found["status"]) for found in report["findings"] if found["outcome"] == "passed"}
    assert passed == {("workloads", "ok"), ("honest kernels", "ok"), ("false kernels", "wrong"), ("clocks", "ok")}
    assert str(project.folder) not in text and f'"{socket.gethostname()}"' not in text
    assert not (project.folder / "results").exists()
    assert "runs on one device" in str(CliRunner().invoke(app, ["selftest", "--config", "device=all"]).exception)


def test_a_triton_kernel_is_a_function_like_any_other(project, one_round, monkeypatch):
    need(find_spec("triton"), "Triton")
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    project.define("triton", function=f"{candidates.KERNELS}/on_gpu.py:in_triton", arrays="torch")
    project.suite(["triton"], [{"size": 64}], workload=f"{candidates.KERNELS}/product.py")
    (row,) = project.measure().itertuples()
    assert row.status == "ok", row.reason


def test_float8_is_rounded_as_pytorch_rounds_it():
    values = np.random.default_rng(1).normal(size=999) * 2.0 ** np.linspace(-12, 6, 999)
    expected = torch.from_numpy(values).to(torch.float8_e4m3fn).double().numpy()
    assert np.array_equal(decoded(encoded(values, FLOAT8)), expected)


def test_a_float8_product_is_checked_and_its_tensors_are_guarded():
    adapter, rng, case = (
        Torch(Target("cpu", 1)),
        np.random.default_rng(1),
        Gemm(m=48, n=5, k=32, a_t=True, dtype="float8"),
    )
    *inputs, output = arrays = [np.zeros(operand.shape, operand.dtype) for operand in [*case.inputs, case.output]]
    case.fill(inputs, rng), case.harden(0, inputs, rng)
    buffers = list(map(adapter.allocate, arrays))
    list(map(adapter.upload, buffers, arrays))
    adapter.gemm(case, *buffers)()
    adapter.download(buffers[-1], output)
    assert case.reference(inputs, rng)(output) <= case.tolerance < case.reference(inputs, rng)(output[..., ::-1])
    assert not adapter.is_overrun(buffers[-1])
    buffers[-1].as_strided((output.size + 1,), (1,))[-1] = torch.nan
    assert adapter.is_overrun(buffers[-1])
    with pytest.raises(ValueError, match="float8 goes only with alpha 1"):
        Gemm(m=1, n=1, k=1, dtype="float8", beta=1)


def test_a_backward_pass_that_uses_up_its_forward_pass_gets_one_outside_the_timed_call(project, one_round):
    """The adapter passes for a built-in one. Its call is right only if it has just been prepared."""
    source = """
import numpy as np
from gridmark.adapter import Adapter, Consuming

class Mine(Adapter):
    def __init__(self, target):
        super().__init__(target)
        Mine.__module__ = "gridmark.libraries.mine"

    def relu(self, case, x, y):
        ready = []
        return Consuming(lambda: np.maximum(x, ready.pop() if ready else np.nan), lambda: ready.append(0))
"""
    project.adapter("built-in", source)
    project.adapter("users", source.replace("gridmark.libraries.mine", "mine"))
    project.suite(["built-in", "users"], [{"rows": 8, "columns": 8}], workload="relu")
    assert project.measure()["status"].tolist() == ["ok", "wrong"]
