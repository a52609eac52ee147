"""The libraries spin for a set time, so the true ratio is known however fast the machine is."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gridmark.analysis.gate import Judge
from gridmark.analysis.gate_folders import compare_folders
from gridmark.base.intervals import Interval, Rounds
from gridmark.report.gate import write_table
from gridmark.report.markup import markdown_text
from gridmark.workloads.gemm import Gemm
from gridmark.workloads.peaks import Copy
from invented import invent
from project import cubes

pytestmark = pytest.mark.timed


@pytest.fixture
def gate(project, blas):
    blas("old", "TAKES_S=200e-6")
    project.suite(["numpy"], cubes(8, 24))
    project.config["budget"] = 0.12
    return project


@pytest.mark.parametrize(
    ("macros", "status", "verdicts"),
    [
        (["TAKES_S=200e-6", "BUILD=2"], 0, ["same", "same"]),
        (["TAKES_S=300e-6"], 1, ["slower", "slower"]),
        (["TAKES_S=100e-6"], 0, ["faster", "faster"]),
        (["TAKES_S=200e-6", "ONE_WRONG"], 1, ["broken", "same"]),
        (["TAKES_S=100e-6", "SEGFAULT"], 1, ["broken", "faster"]),
    ],
)
def test_two_libraries(gate, blas, macros, status, verdicts):
    blas("new", *macros)
    output = gate.gridmark("compare", "old", "new", "--suite", "study.yaml", "--out", "out.csv", status=status)
    rows = pd.read_csv("out.csv")
    assert rows["verdict"].tolist() == verdicts and f"| {verdicts[0]} " in output
    timed = rows.dropna(subset="ratio")
    assert ((timed["low"] <= timed["ratio"]) & (timed["ratio"] <= timed["high"])).all()
    assert "What differs" in output and "| build " in output
    assert len(gate.stored()) == 4


def test_a_workload_that_only_the_second_suite_has(gate):
    gate.write("first.yaml", "benchmarks: [{workload: relu, libraries: [numpy], shapes: [{rows: 4, columns: 4}]}]")
    assert "| same " in gate.gridmark("compare", "old", "old", "--suite", "first.yaml,study.yaml", "workload=gemm")


def test_a_library_against_itself(gate):
    assert "2 same" in gate.gridmark("compare", "old", "old")


def test_a_missing_library_is_broken_if_new_and_nothing_to_compare_if_old(gate):
    gate.define("absent", adapter="cblas", path="libabsent.so")
    assert "2 broken" in gate.gridmark("compare", "old", "absent", status=1)
    assert "nothing to compare" in gate.gridmark("compare", "absent", "old", status=2)


def test_an_undecided_case_gets_more_rounds_and_is_inconclusive(gate):
    source = """
import os, time
import numpy as np
from gridmark.adapter import Adapter

class Moody(Adapter):
    def gemm(self, case, a, b, c):
        with open(f"visits{case.m}", "a") as file:
            file.write("x")
            seconds = 200e-6 * ([0.5, 1, 2][file.tell() % 3] if case.m == 24 else 1)
        a, b, c = case.matrices(a, b, c)
        def call():
            end = time.perf_counter() + seconds
            np.matmul(a, b, out=c)
            while time.perf_counter() < end: pass
        return call
"""
    gate.adapter("moody", source)
    gate.config["budget"] = 0.015
    gate.gridmark("compare", "old", "moody", "--out", "out.csv", status=3)
    rows = pd.read_csv("out.csv")
    assert rows["verdict"].tolist() == ["inconclusive", "same"] and rows["rounds"][0] > rows["rounds"][1]


def test_two_folders(gate, blas):
    gate.suite(["old"], cubes(8, 16, 24))
    gate.measure()
    shutil.move("results", "before")
    assert "3 same" in gate.gridmark("compare", "before", "before")

    blas("old", "TAKES_S=400e-6", "NOT_A_NUMBER")
    gate.suite(["old"], cubes(8, 24))
    gate.measure()
    output = gate.gridmark("compare", "before", "results", "--out", "out.csv", status=1)
    rows = pd.read_csv("out.csv").set_index("m")
    assert rows["verdict"].to_dict() == {16: "broken", 24: "broken", 8: "slower"}
    assert rows["reason"][16] == "missing" and "| version " in output
    assert "1 broken, 1 slower" in gate.gridmark("compare", "before", "results", "--suite", "study.yaml", status=1)


def test_in_merged_stores_a_system_meets_itself(project):
    cases = [Gemm(m=8, n=8, k=8)]
    for folder, days in {"before": (1, 2), "after": (4, 3)}.items():
        for hardware, speed, day in zip(["Slow", "Quick"], [1, 10], days, strict=True):
            invent(cases, ["mkl"], hardware, speed=speed, day=day, store=Path(folder, "store"))
    assert [comparison.verdict for comparison in compare_folders(Path("before"), Path("after"), None, None, 0.05)] == [
        "same"
    ] * 2

    invent(cases, ["mkl"], "Newcomer", speed=1, day=5, store=Path("after/store"))
    worst, *_ = compare_folders(Path("before"), Path("after"), None, None, 0.05)
    assert (worst.verdict, worst.old["hardware"], worst.new["hardware"]) == ("slower", "Quick", "Newcomer")


def test_the_csv_keeps_names_as_text_and_sizes_whole(project):
    invent([Gemm(m=8, n=8, k=8), Copy(size=64)], ["=cmd"])
    write_table(compare_folders(Path("results"), Path("results"), None, None, 0.05), Path("out.csv"))
    rows = pd.read_csv("out.csv", dtype=str)
    assert set(rows["library"]) == {"'=cmd"} and rows["m"].dropna().tolist() == ["8"]


@pytest.mark.parametrize(
    ("interval", "proven", "final"),
    [
        ((1.10, 1.06, 1.14), "slower", "slower"),
        ((1.10, 1.02, 1.18), None, "slower"),
        ((1.10, 0.99, 1.22), None, "inconclusive"),
        ((1.03, 1.02, 1.04), "same", "same"),
        ((1.04, 1.02, 1.06), None, "inconclusive"),
        ((0.96, 0.90, 1.02), None, "same"),
        ((0.80, 0.70, 0.90), "faster", "faster"),
    ],
)
def test_verdicts(interval, proven, final):
    judge = Judge(0.05, cases=1)
    assert (judge.proven(Interval(*interval)), judge.final(Interval(*interval))) == (proven, final)


def test_many_noisy_cases_raise_no_false_alarm():
    old, new = np.random.default_rng(5).lognormal(0, 0.2, (2, 500, 12))
    for cases, fewest, most in [(1, 10, 40), (500, 0, 1)]:
        judge = Judge(0.05, cases)
        alarms = sum(
            judge.final(judge.paired(*map(Rounds.undisturbed, pair))) in ("slower", "faster")
            for pair in zip(old, new, strict=True)
        )
        assert fewest <= alarms <= most


def test_names_stay_text_in_markdown():
    assert markdown_text("a|b <i> *c* _d_ cblas_sgemm") == r"a\|b \<i\> \*c\* \_d\_ cblas_sgemm"
