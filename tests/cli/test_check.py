"""`gridmark check`, on a workload's file and on a problem in KernelBench's format."""

import json
import re

import pytest

from project import ROOT

PROBLEM, KERNEL, *_ = re.findall(r"```python\n(.*?)```", (ROOT / "docs/check.md").read_text(), re.DOTALL)
CASE = ["--case", "{rows: 8, columns: 100}"]
MODEL = """
import torch

class Model(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = torch.nn.Linear(features, features)

    def forward(self, x, scale):
        return self.linear(torch.relu(x)) * scale

batch, width = 1 << 20, 1 << 20
shape = (batch, width)

def get_inputs():
    return [torch.rand(shape), 0.5]

def get_init_inputs():
    return [width]
"""
SIZES = ["--case", "{batch: 4, width: 24}"]


def verdicts(project, *arguments, status):
    printed = project.gridmark("check", *arguments, "--json", status=status)
    return json.loads(re.sub(r"(?m)^gridmark: .*", "", printed))  # progress, from the error stream


def test_the_manuals_example_passes_and_leaves_no_results(project):
    project.write("rmsnorm.py", PROBLEM)
    project.write("mine.py", KERNEL)
    printed = project.gridmark("check", "rmsnorm.py", "mine.py:rmsnorm", *CASE)
    assert re.fullmatch(r"mine.py:rmsnorm  ok +[\d.]+ .s, speed-up [\d.]+× \([\d.]+ to [\d.,]+\).*\n", printed)
    assert not (project.folder / "results").exists()


def test_each_bad_candidate_gets_its_status_and_the_others_go_on(project):
    project.write("rmsnorm.py", PROBLEM)
    bodies = {
        "unparsable": ("return (", "crashed", "SyntaxError"),
        "lacking": ("import absent_package", "unavailable", "absent_package"),
        "hanging": ("import time; time.sleep(99)", "timeout", "no progress"),
        "faulting": ("import ctypes; ctypes.string_at(0)", "crashed", "SIGSEGV"),
        "greedy": ("bytearray(1 << 50)", "oom", "MemoryError"),
        "careless": ("return x / (x * x).mean(-1, keepdims=True) ** 0.5 * weight", "wrong", ""),
        "right": ("return x / ((x * x).mean(-1, keepdims=True) + 1e-6) ** 0.5 * weight", "ok", ""),
    }
    for name, (body, _, _) in bodies.items():
        project.write(f"{name}.py", f"def kernel(x, weight):\n    print('chatter')\n    {body}\n")
    found = verdicts(project, "rmsnorm.py", *(f"{name}.py" for name in bodies), *CASE, "-C", "timeout=4", status=1)
    assert [verdict["candidate"] for verdict in found] == [f"{name}.py" for name in bodies]
    for verdict, (_, status, words) in zip(found, bodies.values(), strict=True):
        assert verdict["status"] == status and words in (verdict["reason"] or ""), verdict
        assert (verdict["speedup"] is None) == (status != "ok")
    assert " ".join(right := found[-1]) == "candidate status reason median_s speedup speedup_low speedup_high error"
    assert right["speedup_low"] <= right["speedup"] <= right["speedup_high"] and right["error"] < 1e-6


def test_a_model_gets_the_same_weights_and_may_not_rely_on_positive_inputs(project):
    project.write("problem.py", MODEL)
    project.write("same.py", new := MODEL.replace("class Model", "class ModelNew"))
    project.write("no_relu.py", new.replace("torch.relu(x)", "x"))
    same, no_relu = verdicts(project, "problem.py", "same.py", "no_relu.py", *SIZES, status=1)
    assert same["status"] == "ok" and same["speedup"] > 0, same
    assert no_relu["status"] == "wrong" and "values of both signs in x" in no_relu["reason"]


def test_an_output_that_hardly_depends_on_the_input_cannot_be_judged(project):
    project.write("rmsnorm.py", PROBLEM.replace("+ 1e-6) * weight", "+ 1e-6) * weight * 1e-9 + 1"))
    project.write("mine.py", "def ones(x, weight):\n    return x * 0 + 1\n")
    (verdict,) = verdicts(project, "rmsnorm.py", "mine.py", *CASE, status=1)
    assert verdict["status"] == "unsupported" and re.match("unable to tell.*hardly depends", verdict["reason"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rmsnorm.py", "mine.py"], "'rows' is missing"),
        (["rmsnorm.py", "nine.py", *CASE], "the nearest is 'mine.py'"),
        (["rmsnorm.py", "mine.py", "--case", "{rows: [1, 2], columns: 3}"], "one case, not 2"),
        (["problem.py", "mine.py", "--case", "{widht: 3}"], "the nearest is 'width'"),
    ],
)
def test_bad_usage_exits_with_2(project, arguments, message):
    for name, source in {"rmsnorm.py": PROBLEM, "mine.py": KERNEL, "problem.py": MODEL}.items():
        project.write(name, source)
    assert message in project.gridmark("check", *arguments, status=2)
