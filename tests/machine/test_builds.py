"""What is, and is not, part of a case's key."""

import shutil
import subprocess
import sys

import pytest

from gridmark.base.errors import InputError
from gridmark.plan import make_plans
from gridmark.plan.probes import _content
from project import ADAPTER, cubes


def keys(project):
    return {each.build.library.name: each.key for each in make_plans(project.studies())[0].wanted}


def test_a_moved_library_keeps_its_key_and_a_repointed_link_does_not(project, blas):
    blas("other", "BUILD=2")
    shutil.copy(blas("native"), "moved.so")
    project.suite(["native"], cubes(8))
    first, link = keys(project), project.folder / "link.so"
    link.symlink_to("moved.so")
    project.define("native", adapter="cblas", path="link.so")
    assert keys(project) == first
    link.unlink()
    link.symlink_to("libother.so")
    assert keys(project) != first


def test_a_librarys_own_dependencies_count(project, compile_c):
    helper = project.folder / "libhelper.so"
    compile_c(project.write("helper.c", "int helper = 1;"), helper)
    outer = project.write("outer.c", "extern int helper; int cblas_sgemm(void) { return helper; }")
    compile_c(outer, "libouter.so", helper)
    project.define("outer", adapter="cblas", path="libouter.so")
    project.suite(["outer"], cubes(8))
    first = keys(project)
    compile_c(project.write("helper.c", "int helper = 2;"), helper)
    assert keys(project) != first


def test_an_adapters_helpers_kernels_and_options_count(project):
    source = "import helper, pathlib; pathlib.Path(__file__).with_name('k.cl').read_text()" + ADAPTER
    project.adapter("mine", source + "    def __init__(self, target, tile=1): pass")
    project.suite(["mine", "numpy"], cubes(8))
    seen = []
    for helper, kernel, tile in ["111", "211", "221", "222", "111"]:
        project.write("helper.py", helper), project.write("k.cl", kernel)
        project.define("mine", adapter="mine.py", tile=tile)
        seen.append(keys(project))
    assert len({each["mine"] for each in seen}) == 4 and seen[0] == seen[-1]
    assert len({each["numpy"] for each in seen}) == 1


def test_what_an_adapter_loads_only_for_a_case_counts_too(project):
    project.adapter("mine", ADAPTER + "    def later(self):\n        import helper\n        open('k.cl')\n")
    project.suite(["mine"], cubes(8))
    seen = set()
    for helper, kernel in ["11", "21", "22"]:
        project.write("helper.py", helper), project.write("k.cl", kernel)
        seen.add(keys(project)["mine"])
    assert len(seen) == 3


def test_an_adapter_may_build_its_library_and_keep_notes_as_it_loads(project, blas):
    blas("source")
    start = """
import ctypes, pathlib, shutil
ctypes.CDLL(shutil.copy("libsource.so", "./libbuilt.so"))
notes = pathlib.Path(__file__).with_name("notes")
notes.write_text(notes.read_text() + "x")
"""
    project.write("notes", "")
    project.adapter("mine", start + ADAPTER)
    project.suite(["mine"], cubes(8))
    assert [project.measure()["status"].tolist() for _ in range(2)] == [["ok"], ["ok"]]
    assert len(project.stored()) == 1


def test_a_library_that_changes_during_a_run_stops_it(project):
    project.adapter("mine", ADAPTER.replace("a, b, c =", "open(__file__, 'a').write('#'); a, b, c ="))
    project.suite(["mine"], cubes(8))
    with pytest.raises(InputError, match="mine changed while it was being measured"):
        project.measure()
    assert project.stored().empty


def test_a_librarys_variables_count_but_not_snakemakes(project, monkeypatch):
    project.suite(["numpy", "opencl"], cubes(8))
    first = keys(project)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert keys(project) == first
    monkeypatch.setenv("OPENBLAS_THREAD_TIMEOUT", "20")
    second = keys(project)
    assert second["numpy"] != first["numpy"] and second["opencl"] == first["opencl"]


def test_where_conda_installed_a_binary_does_not_count(tmp_path):
    digests = set()
    for prefix in [b"/a", b"/a/much/longer/place"]:
        (tmp_path / "lib").write_bytes(b"code" + (prefix + b"/share").ljust(40, b"\0") + b"more")
        digests.add(_content(tmp_path / "lib", prefix))
    assert len(digests) == 1


def test_planning_loads_no_vendor_library(project):
    project.suite(["openblas", "opencl"], cubes(8))
    project.studies()
    script = """
from gridmark.config import Configuration, load_studies
from gridmark.plan import make_plans
assert len(make_plans(load_studies(Configuration()))[0].wanted) == 2
print(open("/proc/self/maps").read())
"""
    maps = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "numpy" in maps and "opencl" not in maps.lower()
