"""The rules of docs/development.md that import-linter cannot hold."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from gridmark.home import PACKAGE
from gridmark.libraries import adapter_facts, built_in_libraries
from gridmark.workloads import WORKLOADS
from gridmark.workloads.gemm import Gemm
from invented import invent
from project import ROOT, SUMMARY, cubes

SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text() for path in PACKAGE.rglob("*.py")}
# The code that is about particular libraries or workloads. All the rest is generic.
PARTICULAR = re.compile(
    r"(libraries|workloads|models|drivers|formats|prepare)/|\w+/(models?|programs)[._]|cli/(init|tune)|config/checks"
    r"|selftest/(candidates|kernels)"
)
# Words that also name a library or workload, but mean something else where they stand.
HOMONYMS = {"python", "sum", "index", "model", "command", "split", "copy", "minimum", "function", "reference"}
# Runs gridmark on a system that has none of Linux's calls.
ELSEWHERE = """
import mmap, os, runpy, signal, sys
import altair, pandas, platformdirs, psutil, snakemake.cli, typer  # they choose their own code for the real system
sys.platform, sys.modules["fcntl"] = "win32", None
del os.sched_getaffinity, os.sched_setaffinity, os.killpg, os.fork, mmap.MAP_POPULATE, mmap.PROT_READ
del signal.SIGKILL, signal.SIGSTOP, signal.SIGHUP
import gridmark.results, gridmark.workflow.pipeline
from gridmark.cli import app
for arguments in sys.argv[1:]:
    assert not app(arguments.split(), standalone_mode=False)
"""


def test_libraries_holds_adapters_and_nothing_else():
    entries = {path.stem.replace("_", "-") for path in (PACKAGE / "libraries").glob("[!_]*")}
    assert entries == {*adapter_facts(), "opencl-base"}


def test_generic_code_names_no_library_or_workload():
    names = {*WORKLOADS, *adapter_facts(), *built_in_libraries()} - HOMONYMS
    particular_module = re.compile(
        r"gridmark\.(libraries\.|workloads\.(?!(case|dtypes|guards|hard_inputs|expectations|files|functions|signatures)$))"
    )
    found = []
    for file, source in SOURCES.items():
        for node in [] if PARTICULAR.match(file) else ast.walk(ast.parse(source)):
            if isinstance(node, ast.Constant) and node.value in names:
                found.append((file, node.value))
            if isinstance(node, ast.ImportFrom) and particular_module.match(node.module):
                found.append((file, node.module))
    assert found == []


def test_only_the_files_named_for_it_know_linux():
    linux_only = re.compile(
        r'"/(proc|sys)/|fcntl|os\.(sched_|fork|killpg)|sys\.platform|prctl|"(lscpu|ldd)"|mmap\.[MP]'
    )
    found = [file for file, source in SOURCES.items() if linux_only.search(source)]
    assert found and [file for file in found if not file.startswith("machine/linux")] == []


def test_results_are_read_compared_and_drawn_without_linux(project):
    invent([Gemm(m=8, n=8, k=8)], ["mkl", "blis"])
    project.suite(["mkl", "blis"], cubes(8))
    jobs = re.findall(r" (job .*)", project.snakemake("figures", "--dry-run", "--printshellcmds"))
    commands = ["compare results results", "export --out all.csv", "import results --results copy", *jobs]
    done = subprocess.run([sys.executable, "-c", ELSEWHERE, *commands], capture_output=True, text=True)
    assert done.returncode == 0 and "2 same" in done.stdout, done.stderr
    assert len(pd.read_csv("all.csv")) == 2 and "Who wins" in Path("results/study/report.html").read_text()

    refused = subprocess.run([sys.executable, "-c", ELSEWHERE, "measure"], capture_output=True, text=True)
    assert "measures on Linux only" in refused.stderr


def test_the_manuals_metric_takes_one_place_and_older_results_still_open(project):
    project.suite(["numpy"], cubes(8))
    project.measure()
    meter, field = re.findall(r"```python\n(.*?)```", (ROOT / "docs/development.md").read_text(), re.DOTALL)[1:3]
    record = project.use_a_copy_of_gridmark() / "worker/record.py"
    source = record.read_text().replace("@dataclass(", f"{meter}\n\n@dataclass(")
    record.write_text(source.replace("    disturbed: bool", f"    {field}    disturbed: bool"))
    project.suite(["numpy"], cubes(8, 16))
    project.snakemake(SUMMARY)
    assert project.summary()["page_faults"].notna().tolist() == [False, True]
    assert len(project.stored()) == 2
