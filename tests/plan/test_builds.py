"""What is, and is not, part of a case's key."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from gridmark.base.errors import InputError
from gridmark.machine import host
from gridmark.plan import contents, make_plans
from gridmark.plan.contents import contents_digest
from project import ADAPTER, cubes, need


def keys(project):
    return {planned.build.library.name: planned.key for planned in make_plans(project.studies())[0].cases}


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
    assert len({by_library["mine"] for by_library in seen}) == 4 and seen[0] == seen[-1]
    assert len({by_library["numpy"] for by_library in seen}) == 1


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


def test_a_library_that_changes_after_planning_never_leaves_a_summary_empty(project, one_round):
    project.adapter("mine")
    project.suite(["mine"], cubes(8))
    planned = make_plans(project.studies())[0].addresses
    project.newly_measured_here()
    project.adapter("mine", ADAPTER + "# edited")
    (plan,) = make_plans(project.studies())
    assert plan.measured_addresses(planned) == planned != plan.addresses
    with pytest.raises(InputError, match=r"mine .* changed after this run was planned"):
        plan.measured_addresses([])


def test_a_librarys_variables_count_but_not_snakemakes(project, monkeypatch):
    project.suite(["numpy", "opencl"], cubes(8))
    first = keys(project)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert keys(project) == first
    monkeypatch.setenv("OPENBLAS_THREAD_TIMEOUT", "20")
    second = keys(project)
    assert second["numpy"] != first["numpy"] and second["opencl"] == first["opencl"]


def test_another_kind_of_core_is_another_key(project, monkeypatch):
    project.suite(["numpy"], cubes(8))
    first = keys(project)
    monkeypatch.setattr(host, "cores_among", lambda cpus: {"efficiency": len(cpus)})
    assert keys(project) != first


def test_a_wheels_record_stands_for_a_large_file_only_until_that_is_changed(project):
    (library := project.write("site-packages/big/lib.so", "")).write_bytes(bytes(2 << 20))
    hashed = contents_digest([library], "/prefix")

    def record(content):
        sha256 = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        shutil.rmtree("site-packages/big-1.dist-info", ignore_errors=True)
        project.write("site-packages/big-1.dist-info/RECORD", f"big/lib.so,sha256={sha256},{2 << 20}\r\n")
        contents._records.cache_clear()

    record(library.read_bytes())
    assert contents_digest([library], "/prefix") == hashed
    record(b"a record that is believed")
    assert contents_digest([library], "/prefix") != hashed
    os.utime(library, (time.time() + 1,) * 2)
    assert contents_digest([library], "/prefix") == hashed


def test_where_conda_installed_a_binary_does_not_count(tmp_path):
    digests = set()
    for prefix in [b"/a", b"/a/much/longer/place"]:
        (tmp_path / "lib").write_bytes(b"code" + (prefix + b"/share").ljust(40, b"\0") + b"more")
        digests.add(contents_digest([tmp_path / "lib"], prefix.decode()))
    assert len(digests) == 1


def test_an_edit_to_a_large_file_changes_its_cached_digest(tmp_path):
    digests = []
    for byte in [b"a", b"a", b"b", b"a"]:
        (tmp_path / "lib").write_bytes(bytes(2 << 20) + byte)
        digests += [contents_digest([tmp_path / "lib"], "/prefix") for _ in range(2)]
    assert [digest == digests[0] for digest in digests] == [True] * 4 + [False] * 2 + [True] * 2


def test_planning_loads_no_vendor_library(project):
    """The planner maps none of the files that the workers did, beyond those of Python and its own packages."""
    project.suite(["mkl", "onednn", "opencl", "onnxruntime"], cubes(8))
    project.studies()
    script = """
import json, sys
from gridmark.config import Configuration, load_studies
from gridmark.machine.linux import loaded_shared_objects
from gridmark.plan import make_plans
(plan,) = make_plans(load_studies(Configuration()))
workers = [file for planned in plan.cases for file in planned.build.answer.files]
print(json.dumps([workers, [*loaded_shared_objects(), *sys.modules]]))
"""
    in_workers, in_planner = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    vendors = ["libmkl", "libdnnl", "libOpenCL", "libpocl", "onnxruntime"]
    loaded_by_workers = [name for name in vendors if any(name in file for file in in_workers)]
    need(loaded_by_workers == vendors, f"all of {vendors}")
    assert [name for name in vendors if any(name in file for file in in_planner)] == []
    assert "gridmark.plan.builds" in in_planner and "gridmark.libraries.cblas" not in in_planner
