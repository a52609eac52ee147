"""Each test changes something, runs again, and counts the rows that are added to the store."""

import json
import os
import shutil
import subprocess

import pytest

from gridmark.machine.host import usable_cpus
from project import ADAPTER, SUMMARY, cubes

SMALL, LARGE = "m=8 n=8 k=8", "m=16 n=16 k=16"


def every(*libraries):
    return sorted((library, case) for library in libraries for case in [SMALL, LARGE])


@pytest.fixture
def measured(project, blas, one_round):
    blas("native")
    project.adapter("mine")
    project.suite(["native", "mine"], cubes(8, 16))
    assert project.newly_measured_here() == every("native", "mine")
    return project


def test_nothing_is_measured_when_nothing_changed(measured):
    os.utime("libnative.so")
    assert measured.newly_measured() == []
    assert len(measured.summary()) == 4
    assert "Nothing to be done" in measured.snakemake(SUMMARY)
    shutil.rmtree(".snakemake")
    assert "Nothing to be done" in measured.snakemake(SUMMARY)


def test_an_added_shape_is_measured_alone_and_the_earlier_suite_needs_nothing(measured):
    measured.suite(["native", "mine"], cubes(8, 12, 16))
    assert "2 cases new, 4 stored; about" in measured.gridmark("plan")
    assert measured.newly_measured() == [("mine", "m=12 n=12 k=12"), ("native", "m=12 n=12 k=12")]
    assert len(measured.summary()) == 6

    measured.suite(["native", "mine"], cubes(8, 16))
    assert "rule measure" not in measured.snakemake(SUMMARY)
    assert set(measured.summary()["m"]) == {8, 16}


def test_a_replaced_shared_file_is_measured_alone_and_a_restored_one_not_at_all(measured, blas):
    first = measured.measure()
    blas("native", "BUILD=2")
    assert measured.newly_measured() == every("native")
    assert set(measured.summary()["key"]) != set(first["key"])
    blas("native", "BUILD=1")
    assert measured.newly_measured() == []
    assert measured.summary()["id"].tolist() == first["id"].tolist()


def test_an_edited_adapter_or_an_upgraded_package_is_measured_alone(measured, monkeypatch):
    package = measured.write("site/fastmath/__init__.py", "__version__ = '1'")
    monkeypatch.setenv("PYTHONPATH", str(measured.folder / "site"))
    measured.adapter("mine", "import fastmath" + ADAPTER)
    assert measured.newly_measured_here() == every("mine")
    package.write_text("__version__ = '1.1'")
    assert measured.newly_measured_here() == every("mine")


def test_editing_gridmark_remeasures_only_what_the_file_computes(project, one_round):
    project.suite(["numpy", "mkl", "opencl-naive"], cubes(8))
    project.measure()
    package = project.use_a_copy_of_gridmark()
    project.snakemake()
    assert len(project.stored()) == 3

    def after_editing(*names):
        for name in names:
            with (package / name).open("a") as file:
                file.write("\n")
        return project.snakemake("--dry-run")

    output = after_editing("report/kinds/throughput.py")
    assert "rule draw_figures" in output and "rule summarise" not in output
    output = after_editing("libraries/numpy.py", "libraries/opencl_naive/gemm.cl")
    assert "libraries: numpy, opencl-naive\n    cases: 2" in output


def test_other_hardware_is_another_system(measured):
    listing = json.loads(subprocess.check_output(["lscpu", "--json"], env=os.environ | {"LC_ALL": "C"}))
    listing["lscpu"].append({"field": "Model name:", "data": "Another CPU"})
    measured.write("bin/lscpu", f"#!/bin/sh\ncat <<'END'\n{json.dumps(listing)}\nEND\n").chmod(0o755)
    measured.variables["PATH"] = f"{measured.folder}/bin:{os.environ['PATH']}"
    assert measured.newly_measured() == every("native", "mine")
    assert measured.summary().groupby("system").size().tolist() == [4, 4]


@pytest.mark.all_cpus
@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two CPUs")
def test_another_thread_count_is_measured_anew(measured):
    measured.config["devices"] = {"one": {"threads": 1}}
    assert measured.newly_measured_here(device="one") == every("native", "mine")
    assert set(zip(*measured.measure(device="one")[["device", "threads"]].T.values, strict=True)) == {
        ("one", 1),
        ("cpu", len(usable_cpus())),
    }


def test_another_driver_remeasures_the_libraries_that_use_it(project, compile_c, one_round, monkeypatch):
    from gridmark.plan.devices import present
    from gridmark.plan.opencl_devices import opencl_devices

    project.suite(["numpy", "opencl-naive"], cubes(8, 16))
    project.newly_measured_here()
    entry = project.folder / present(opencl_devices(afresh=False), {})[0].opencl.loader_entry
    real = (entry.parent / entry.read_text().strip()) if entry.suffix == ".icd" else entry
    # A driver of another build: a shared library that is empty itself, and brings the real one with it.
    flags = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}"]
    other = compile_c(project.write("driver.c", "int build = 2;"), project.folder / "libdriver.so", *flags)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(other))
    assert project.newly_measured_here() == every("opencl-naive")
    assert set(project.stored()["status"]) == {"ok"}


def test_forcing_measures_all_and_keeps_the_old_rows(measured):
    for asking in [["--forcerun", "measure"], ["--config", "remeasure=all"]]:
        assert "why: 4 to be remeasured" in measured.snakemake("--dry-run", SUMMARY, *asking)
    first = measured.stored()
    assert measured.newly_measured("--forceall") == every("native", "mine")
    assert measured.summary()["measured_at"].min() > first["measured_at"].max()
    assert not list(measured.folder.glob("results/study/.remeasuring*")) and measured.newly_measured_here() == []


def test_a_failure_is_kept_until_it_is_asked_for_again(project, blas, one_round):
    blas("native", "SEGFAULT")
    project.suite(["native"], cubes(8, 24))
    assert len(project.newly_measured_here()) == 2
    assert project.newly_measured_here() == []
    disturbed = project.stored().query("status == 'ok' and disturbed")  # which are measured again too
    expected = [("native", "m=24 n=24 k=24"), *[("native", "m=8 n=8 k=8")] * len(disturbed)]
    assert project.newly_measured_here(remeasure="failed") == expected


def test_a_damaged_or_deleted_store_file_is_measured_again(measured):
    (path,) = measured.folder.glob("results/store/*/*.parquet")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    output = measured.snakemake(SUMMARY)
    assert path.name in output and "4 cases new" in output
    assert set(measured.summary()["status"]) == {"ok"}
    shutil.rmtree("results/store")
    assert measured.newly_measured_here() == every("native", "mine")
