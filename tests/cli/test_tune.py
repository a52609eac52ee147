import json

import pytest

from gridmark.analysis.comparisons import facts_of
from gridmark.base.errors import InputError
from gridmark.cli.tune import tune
from gridmark.results import load_summary
from project import cubes

# The shorter its pause the quicker it is; but with none it is wrong, and with a pause of 2 it dies.
TUNABLE = """
import os, time
import numpy as np
from gridmark.adapter import Adapter, Search
from gridmark.workloads.gemm import Gemm

class Tunable(Adapter):
    def __init__(self, target, tuning={}):
        super().__init__(target)
        self.pause = tuning.get("float32", {}).get("pause", 16)

    def searches(self, dtype):
        return [Search(dtype, [Gemm(m=8, n=8, k=8)], {"pause": 16}, [[{"pause": x} for x in (0, 2, 4, 16, 32)]])]

    def gemm(self, case, a, b, c):
        a, b, c = case.matrices(a, b, c)
        if self.pause == 2:
            os.abort()
        return lambda: (time.sleep(self.pause / 4000), np.matmul(a, b if self.pause else a, out=c))
"""


@pytest.mark.all_cpus
def test_the_quickest_right_setting_is_saved_keyed_and_shown(project):
    project.adapter("mine", TUNABLE)
    project.suite(["mine", "numpy"], cubes(8))
    project.config["devices"] = {"one": {"threads": 1}}
    before = project.measure()
    output = project.gridmark("tune", "--budget", "2min", "--config", "library=mine")
    assert "rejected pause=0: wrong" in output and "rejected pause=2: crashed" in output and "left" in output
    (saved,) = project.folder.glob("results/tuning/*/mine-*.json")
    assert json.loads(saved.read_text()) == {"float32": {"pause": 4}} and len(project.stored()) == 2

    after = project.measure()
    assert (after["key"] != before["key"]).tolist() == [True, False]
    _, facts = facts_of(load_summary(history=True).query("is_current"))
    assert any('{"pause": 4}' in value for fact in facts for value in fact.values)
    if after["threads"][0] > 1:
        other = project.measure(device="one")
        assert other["tuning"][other["threads"] == 1].isna().all()

    saved.write_text("{")
    with pytest.raises(InputError, match=r"mine-\w+\.json is damaged"):
        project.measure()
    saved.unlink()
    assert project.measure().query("device == 'cpu'")["key"].tolist() == before["key"].tolist()


def test_a_spent_budget_leaves_our_kernel_its_defaults(project):
    project.suite(["opencl"], cubes(8))
    assert "opencl on cpu keeps its defaults" in project.gridmark("tune", "--budget", "0.1s")
    assert not (project.folder / "results/tuning").exists()


@pytest.mark.parametrize(
    ("budget", "dtype", "values", "message"),
    [
        ("soon", "float32", {}, "--budget: expected a time"),
        ("0", "float32", {}, "--budget: expected a time"),
        ("1s", "flaot32", {}, "the nearest is 'float32'"),
        ("1s", "int8", {}, "nothing to tune in int8"),
        ("1s", "float32", {"library": "numpy"}, "numpy on cpu has nothing to tune"),
        ("1s", "float32", {"library": "cublas"}, "cublas on cpu is unsupported"),
        ("1s", "float32", {"devise": "cpu"}, "the nearest is 'device'"),
    ],
)
def test_bad_usage_is_refused(project, budget, dtype, values, message):
    with pytest.raises(InputError, match=message):
        tune(budget=budget, dtype=dtype, config=list(map("=".join, values.items())))
