"""A workload that is a user's file, on kernels that are plain functions."""

import shutil
from pathlib import Path

import pytest
import yaml

from gridmark.base.errors import InputError
from project import SUMMARY

RMSNORM = """
import numpy as np

def inputs(rng, rows, columns, eps=1e-6):
    return {"x": rng.standard_normal((rows, columns)), "weight": rng.standard_normal(columns)}

def reference(x, weight, eps):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weight

def flops(rows, columns):
    return 4 * rows * columns
"""
KERNELS = """
import numpy as np

def returned(x, weight, tile=1):
    assert tile == 16 and x.dtype == np.float32
    return x * (np.einsum("ij,ij->i", x, x)[:, None] / x.shape[1] + 1e-6) ** -0.5 * weight

def written(x, weight, out):
    out[:] = returned(x, weight, 16)

def unweighted(x, weight):
    return returned(x, np.ones_like(weight), 16)

def flat(x, weight):
    return returned(x, weight, 16).ravel()

def in_half(x, weight):
    return returned(x, weight, 16).astype(np.float16)

def lazy(x, weight):
    return returned(x, weight, 16).view(type("Lazy", (np.ndarray,), {}))

def nothing(x, weight):
    returned(x, weight, 16)

def misnamed(a, b):
    return a

def failing(x, weight):
    return 1 // 0
"""
ADAPTER = """
from gridmark.adapter import Adapter, Returning

class Mine(Adapter):
    def STEM(self, case, x, weight, out):
        return Returning(lambda: x / ((x * x).sum(-1, keepdims=True) / case.columns + case.eps) ** 0.5 * weight)
"""


@pytest.fixture(autouse=True)
def measure_one_round(one_round):
    """tests/measure covers what later rounds do."""


def suite(project, file, libraries, **benchmark):
    benchmark = {"shapes": [{"rows": 6, "columns": 40}]} | benchmark
    project.write(
        "study.yaml", yaml.safe_dump({"benchmarks": [{"workload": file, "libraries": libraries, **benchmark}]})
    )


def outcomes(rows):
    return {row.library: (row.status, row.reason) for row in rows.fillna({"reason": ""}).itertuples()}


def test_functions_and_adapters_serve_a_file_and_each_slip_is_named(project):
    project.write("rmsnorm.py", RMSNORM)
    project.write("mine.py", KERNELS)
    project.define("returned", function="mine.py:returned", tile=16)
    for name in ["written", "unweighted", "flat", "in_half", "lazy", "nothing", "misnamed", "failing", "writen"]:
        project.define(name, function=f"mine.py:{name}")
    project.adapter("adapter", ADAPTER.replace("STEM", "rmsnorm"))
    suite(project, "rmsnorm.py", ["reference", "numpy", *project.config["libraries"]])
    found = outcomes(rows := project.measure())
    assert {name for name, (status, _) in found.items() if status == "ok"} == {
        "reference",
        "returned",
        "written",
        "adapter",
    }
    for name, status, words in [
        ("numpy", "unsupported", "no rmsnorm method"),
        ("unweighted", "wrong", "tolerance"),
        ("flat", "wrong", "the shape (240,), where the reference returns (6, 40)"),
        ("in_half", "wrong", "float16, not float32"),
        ("lazy", "wrong", "Lazy"),
        ("nothing", "wrong", "None"),
        ("misnamed", "crashed", "takes (a, b), but is given x, weight"),
        ("failing", "crashed", "(mine.py, line 30)"),
        ("writen", "crashed", "the nearest is 'written'"),
    ]:
        assert found[name][0] == status and words in found[name][1], found[name]
    first = rows.iloc[0]
    assert first[["workload", "rows", "columns", "flops", "bytes"]].tolist() == ["rmsnorm", 6, 40, 960, 4 * 520]


def test_a_stem_that_is_built_in_is_another_workload(project):
    project.write("softmax.py", RMSNORM)
    project.adapter("adapter", ADAPTER.replace("STEM", "softmax"))
    suite(project, "softmax.py", ["reference", "numpy", "adapter"])
    rows = project.measure().set_index("library")
    assert rows["status"].to_dict() == {"adapter": "ok", "numpy": "unsupported", "reference": "ok"}
    assert set(rows["workload"]) == {"softmax.py"}


def test_tuples_indices_and_constants_on_arrays_and_tensors(project):
    source = """
import numpy as np

def inputs(rng, N, kernel="max"):
    return {"table": np.triu(rng.standard_normal((N, N))), "rows": rng.integers(N, size=5), "scale": 2.5}

def reference(table, rows, scale):
    return table[rows] * scale, table[rows].argmax(-1), abs(table).sum()
"""
    kernels = """
def pick(table, rows, scale):
    assert table[-1, 0] == 0, "a triangle must stay one"
    return table[rows] * scale, table[rows].argmax(-1), abs(table).sum()

def into(table, rows, scale, out):
    for part, value in zip(out, pick(table, rows, scale)):
        part[...] = value

def off_by_one(table, rows, scale):
    picked, largest, total = pick(table, rows, scale)
    return picked, largest + 1, total
"""
    project.write("lookup.py", source)
    project.write("mine.py", kernels)
    for name in ["pick", "into", "off_by_one"]:
        project.define(name, function=f"mine.py:{name}")
    project.define("tensors", function="mine.py:into", arrays="torch")
    suite(project, "lookup.py", list(project.config["libraries"]), shapes=[{"N": 9}], dtype=["float32", "float16"])
    rows = project.measure()
    assert rows.loc[rows["status"] != "ok", "library"].tolist() == ["off_by_one"] * 2, rows["reason"].tolist()
    assert set(rows["kernel_"]) == {"max"} and rows["gflops"].isna().all()


def test_the_key_follows_the_file_and_its_neighbours_but_not_their_folder(project):
    project.write("a/rmsnorm.py", f"import helper\n{RMSNORM}")
    project.write("a/helper.py", "ONE = 1")
    shutil.copytree("a", "b")

    def key(folder):
        suite(project, f"{folder}/rmsnorm.py", ["reference"])
        return project.measure()["key"].item()

    assert (first := key("a")) == key("b")
    project.write("b/helper.py", "ONE = 2")
    assert key("b") != first and len(project.stored()) == 2


def test_snakemake_measures_it_and_draws_it_again_without_the_file(project):
    project.write("rmsnorm.py", RMSNORM)
    suite(project, "rmsnorm.py", ["reference"], shapes="shapes.csv", rows="columns")
    project.write("shapes.csv", "columns,note\n8,small\n16,large\n")
    project.snakemake(SUMMARY)
    measured = project.summary()
    assert measured["status"].tolist() == ["ok", "ok"]
    Path("rmsnorm.py").unlink()
    shutil.rmtree("results/study")
    project.snakemake("figures")
    assert project.summary()[["id", "case", "bytes"]].equals(measured[["id", "case", "bytes"]])
    assert "rmsnorm" in Path("results/study/report.html").read_text()
    assert "2 same" in project.gridmark("compare", "results", "results")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def flops(", "def flops((", "rmsnorm.py, line 10: "),
        ("np.sqrt", "np.sqrd", r"rmsnorm.py, with rows=6 .*sqrd.*\(rmsnorm.py, line 8\)"),
        ("def reference", "def referense", "no function `reference`"),
        ("rows, columns, eps", "rows, cols, eps", "unknown key 'columns'; the nearest is 'cols'"),
        ("rows, columns, eps", "rows, columns, label, eps", "cannot be named 'label'"),
        ('return {"x"', 'return [] and {"x"', "must return a dict"),
        ("return x /", "x /", "must hold floats, integers or booleans, not NoneType"),
    ],
)
def test_a_bad_file_stops_the_run_before_anything_is_measured(project, old, new, message):
    project.write("rmsnorm.py", RMSNORM.replace(old, new))
    suite(project, "rmsnorm.py", ["reference"])
    with pytest.raises(InputError, match=message):
        project.measure()
    assert project.stored().empty
