"""A stored number is of the code that is there now, however that code reaches the library."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from gridmark.machine import linux_watch
from gridmark.plan import make_plans, new_cases, reads
from project import ADAPTER, cubes

pytestmark = pytest.mark.usefixtures("one_round")

KERNEL = '#include "../include/sign.h"\nvoid fix(float *c) { c[0] *= SIGN; }\n'
COMPILING = """
import ctypes, os, subprocess, tempfile
import numpy as np
from gridmark.adapter import Adapter

def compiled():
    folder = tempfile.mkdtemp(dir=os.getcwd())
    # With -g, the library's content depends on the temporary folder.
    subprocess.run(f"cc -g -shared -o k.so {os.path.dirname(__file__)}/src/*.c", shell=True, cwd=folder, check=True)
    return ctypes.CDLL(f"{folder}/k.so")

class Mine(Adapter):
    def __init__(self, target):
        super().__init__(target)
        self.library = EARLY and compiled()

    def gemm(self, case, a, b, c):
        library, (a, b, c) = self.library or compiled(), case.matrices(a, b, c)
        return lambda: (np.matmul(a, b, out=c), library.fix(ctypes.c_void_p(c.ctypes.data)))
"""


def why_new(project):
    (plan,) = make_plans(project.studies())
    return [plan.why_missing(planned) for planned in new_cases([plan])[0]]


def define_program(project, *arguments):
    project.define("mine", adapter="command", arguments=list(arguments), pattern=r"(\d+)", unit="s")
    project.suite(["mine"], [{}], workload="command", test="demo")


def measured(project):
    """The row that a run adds."""
    assert len(project.newly_measured_here()) == 1
    return project.stored().sort_values("measured_at").iloc[-1]


def value(project):
    return round(measured(project)["value"])


@pytest.mark.parametrize("early", [True, False], ids=["as it loads", "for a case"])
def test_an_edited_header_of_a_kernel_that_the_adapter_compiles_is_measured_again(project, compile_c, early):
    project.write("src/tiled.c", KERNEL), project.write("include/sign.h", "#define SIGN 1")
    project.adapter("mine", COMPILING.replace("EARLY", str(early)))
    project.suite(["mine"], cubes(8))
    assert measured(project)["status"] == "ok"
    project.write("src/unread.h", ""), os.utime("src/tiled.c")
    assert why_new(project) == []
    project.write("include/sign.h", "#define SIGN -100")
    assert measured(project)["status"] == "wrong"


def test_a_source_that_make_only_looks_at_counts(project, compile_c):
    if not shutil.which("make"):
        pytest.skip("needs make")
    project.write("Makefile", "k.so: k.c\n\tcc -shared -o k.so k.c\n"), project.write("k.c", "int k = 1;")
    project.adapter("mine", "import ctypes, os; os.system('make'); ctypes.CDLL('./k.so')" + ADAPTER)
    project.suite(["mine"], cubes(8))
    for source in ["int k = 2;", "int k = 3;"]:
        assert measured(project)["status"] == "ok" and why_new(project) == []
        project.write("k.c", source)


def test_a_scripts_helper_data_and_variables_count_but_not_what_it_writes(project, monkeypatch):
    project.write("lib/helper.py", "import os\nspeed = int(open('data').read()) + int(os.getenv('BOOST', 0))")
    project.write("lib/main.py", "import helper\nprint(helper.speed)\nprint(1, file=open('log', 'a'))")
    project.write("data", "5")
    define_program(project, sys.executable, "-S", "lib/main.py")
    assert value(project) == 5
    project.write("log", "")
    assert why_new(project) == []
    project.write("data", "6")
    assert why_new(project) == ["stored before data changed"] and value(project) == 6
    monkeypatch.setenv("BOOST", "1")
    assert why_new(project) == ["stored before BOOST changed"] and value(project) == 7
    project.write("lib/helper.py", "speed = 9")
    assert why_new(project) == ["stored before lib/helper.py changed"] and value(project) == 9
    shutil.rmtree(reads.LISTS)
    assert why_new(project) == ["stored with no record of the files that were read"]


def test_a_file_that_appears_or_another_program_on_the_path_counts(project, monkeypatch):
    for folder, speed in {"first": 1, "second": 2}.items():
        project.write(f"{folder}/tool", f"#!/bin/sh\necho {speed}").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project.folder}/first:{os.environ['PATH']}")
    define_program(project, "sh", "-c", "test -f tuned && cat tuned || tool")
    assert value(project) == 1
    monkeypatch.setenv("PATH", f"{project.folder}/second:{os.environ['PATH']}")
    assert value(project) == 2
    project.write("tuned", "3")
    assert value(project) == 3


def test_a_copy_of_the_working_folder_follows_its_own_files(project, monkeypatch, tmp_path_factory):
    project.write("data", "5")
    define_program(project, "sh", "-c", "cat data")
    measured(project)
    project.folder = shutil.copytree(project.folder, tmp_path_factory.mktemp("copy") / "project")
    monkeypatch.chdir(project.folder)
    assert why_new(project) == []
    project.write("data", "6")
    assert value(project) == 6


def test_a_plain_adapter_needs_no_list_and_the_variables_that_it_names_count(project, monkeypatch):
    project.adapter("mine", "import os; TILE = os.environ.get('TILE')" + ADAPTER)
    project.suite(["mine"], cubes(8))
    measured(project)
    monkeypatch.setenv("UNRELATED", "1")
    assert not reads.LISTS.exists() and why_new(project) == []
    monkeypatch.setenv("TILE", "8")
    assert why_new(project) == ["not in the store"]


def test_data_that_a_workload_reads_from_another_folder_counts(project):
    source = "import numpy as np\ndef inputs(rng, n): return {'x': rng.random(n) * np.loadtxt('data/scale')}\n"
    project.write("workloads/twice.py", source + "def reference(x): return 2 * x")
    project.suite(["reference"], [{"n": 4}], workload="workloads/twice.py")
    keys = set()
    for scale in "12":
        project.write("data/scale", scale)
        keys.add(make_plans(project.studies())[0].cases[0].key)
    assert len(keys) == 2


def test_a_preloaded_library_counts_by_its_content(project, compile_c, monkeypatch):
    project.suite(["numpy"], cubes(8))
    keys = [make_plans(project.studies())[0].cases[0].key]
    for source in ["int a = 1;", "int a = 2;"]:
        monkeypatch.setenv("LD_PRELOAD", str(compile_c(project.write("a.c", source), project.folder / "liba.so")))
        keys.append(make_plans(project.studies())[0].cases[0].key)
    assert len(set(keys)) == 3


def test_where_reads_cannot_be_seen_a_program_is_measured_each_time(project, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(linux_watch, "_path_of", refuse)
    define_program(project, "echo", "5")
    assert value(project) == 5 and why_new(project) == ["stored with no record of the files that were read"]


def test_a_program_that_needs_privileges_runs_unwatched(project):
    Path(shutil.copy(shutil.which("grep"), "privileged")).chmod(0o4755)
    define_program(project, "sh", "-c", "./privileged -q 'NoNewPrivs:.0' /proc/self/status && echo 5")
    if "NoNewPrivs:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("no process here may gain privileges")
    assert value(project) == 5 and why_new(project)
