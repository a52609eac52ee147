"""What the commands make of their options and folders. They run in this process, and measure nothing."""

import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gridmark.base.errors import InputError
from gridmark.cli import app
from gridmark.cli.run import checked
from gridmark.config.workload_files import workload_in
from gridmark.plan.workload_files import described
from gridmark.workloads.gemm import Gemm
from invented import invent
from project import cubes

CASES = [Gemm(m=size, n=size, k=size) for size in (8, 16)]


def gridmark(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def stores(cases):
    """One file for each case, in OLD and in NEW. Returns OLD's last."""
    for folder in ["new", "old"]:
        for case in cases:
            before = set(Path().rglob("*.parquet"))
            invent([case], ["mkl"], store=Path(folder, "store"))
    return (set(Path().rglob("*.parquet")) - before).pop()


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: b"", lambda data: data.replace(b"mkl", b"mlk")]
)
def test_the_gate_refuses_a_damaged_store(project, damage):
    file = stores(CASES)
    assert gridmark("compare", "old", "new").exit_code == 0
    file.write_bytes(damage(file.read_bytes()))
    for folders in [("old", "new"), ("new", "old")]:
        with pytest.raises(InputError, match=f"{file.name} is damaged"):
            gridmark("compare", *folders)


def test_the_gate_does_not_pass_a_case_that_old_has_lost(project):
    stores(CASES).unlink()
    result = gridmark("compare", "old", "new")
    assert result.exit_code == 3 and "1 inconclusive, 1 same" in result.output and "OLD has no result" in result.output
    project.suite(["mkl"], cubes(8))
    assert gridmark("compare", "old", "new", "--suite", "study.yaml").exit_code == 0


def test_the_gate_finds_a_suites_cases_of_a_users_workload(project):
    project.write("work.py", "def inputs(rng, rows): return {'x': rng.random(rows)}\ndef reference(x): return 2 * x")
    project.suite(["mkl"], [{"rows": 8}], workload="work.py")
    stores(described([workload_in("work.py", {}, project.folder)(rows=8)], timeout=60))
    assert "1 same" in gridmark("compare", "old", "new", "--suite", "study.yaml").output


def test_a_folder_of_the_store_may_be_a_link(project):
    stores(CASES)
    (system,) = Path("old/store").iterdir()
    system.symlink_to(system.rename(project.folder / "elsewhere"))
    assert "2 same" in gridmark("compare", "old", "new").output


def test_plan_takes_a_suite_and_says_why_a_library_is_not_usable(project):
    project.adapter("mine", tlie=2)
    project.suite(["mine"], cubes(8))
    project.studies()
    Path("study.yaml").rename("other.yaml")
    assert "unexpected keyword argument 'tlie'" in gridmark("plan", "--suite", "other.yaml").output
    with pytest.raises(InputError, match="the suite is given twice"):
        gridmark("plan", "--suite", "other.yaml", "--config", "suite=quick")


def test_run_has_a_short_help_of_its_own():
    output = gridmark("run", "--help").output
    assert "--suite NAME" in output and len(output.splitlines()) < 30


def test_run_passes_on_all_that_it_is_given(project):
    project.write("a.yaml", "budget: 1")
    given = "figures -C budget=2 -np --suite peak --configfile a.yaml --config timeout=3 -- all"
    passed = "figures -np --configfiles a.yaml --config budget=2 timeout=3 suite=peak -- all"
    assert checked(given.split()) == passed.split()
    with pytest.raises(InputError, match=r"b\.yaml, line 1: lists and mappings are nested deeper"):
        checked(["--configfile", str(project.write("b.yaml", "a: " + "[" * 99))])


@pytest.mark.parametrize("arguments", [["import", "none.json"], ["compare", "numpy", "mkl"], ["measure"]])
def test_a_read_only_results_folder_is_refused_before_any_work(project, monkeypatch, arguments):
    Path("results").mkdir()
    # Root may write anywhere, whatever a folder's mode is.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "results" or not mode & os.W_OK)
    with pytest.raises(InputError, match=r"cannot write to results.* is read-only"):
        gridmark(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mkl", "nunpy"], "the nearest is 'numpy'"),
        (["mkl", "config"], "not one of each"),
        (["config", "config"], "not a results folder"),
        (["mkl", "numpy", "--threshold", "5"], "such as 5%"),
        (["mkl", "numpy", "--out", "no/where.csv"], "cannot write"),
    ],
)
def test_the_gate_refuses_bad_usage(project, arguments, message):
    Path("config").mkdir()
    with pytest.raises(InputError, match=message):
        gridmark("compare", *arguments)
    assert not Path("results").exists()
