"""What is, and is not, part of a case's key."""

import shutil
import subprocess
import sys

from gridmark.machine.probes import _content
from gridmark.plan import make_plans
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
