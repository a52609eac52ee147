"""Each test runs Snakemake and counts the rows that it adds to the store."""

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
def measured(project, blas):
    blas("native")
    project.adapter("mine")
    project.suite(["native", "mine"], cubes(8, 16))
    assert project.newly_measured() == every("native", "mine")
    return project


def test_nothing_is_measured_when_nothing_changed(measured):
    assert "Nothing to be done" in measured.snakemake(SUMMARY)
    shutil.rmtree(".snakemake")
    assert "Nothing to be done" in measured.snakemake(SUMMARY)
    shutil.rmtree("results/study")
    os.utime("libnative.so")
    assert measured.newly_measured() == []
    assert len(measured.summary()) == 4


def test_an_added_shape_is_measured_alone_and_the_earlier_suite_needs_nothing(measured):
    measured.suite(["native", "mine"], cubes(8, 12, 16))
    assert "2 cases new, 4 stored; about" in measured.gridmark("plan")
    assert "rule measure" in measured.snakemake("-n")
    assert measured.newly_measured() == [("mine", "m=12 n=12 k=12"), ("native", "m=12 n=12 k=12")]
    assert len(measured.summary()) == 6

    measured.suite(["native", "mine"], cubes(8, 16))
    dry_run = measured.snakemake("-n")
    assert "rule measure" not in dry_run and "rule summarise" in dry_run
    assert measured.newly_measured() == []
    assert set(measured.summary()["m"]) == {8, 16}


def test_a_replaced_shared_file_is_measured_alone_and_a_restored_one_not_at_all(measured, blas):
    first = measured.summary()
    blas("native", "BUILD=2")
    assert measured.newly_measured() == every("native")
    assert set(measured.summary()["key"]) != set(first["key"])
    blas("native", "BUILD=1")
    assert measured.newly_measured() == []
    assert measured.summary().equals(first)


def test_an_edited_adapter_or_an_upgraded_package_is_measured_alone(measured):
    package = measured.write("site/fastmath/__init__.py", "__version__ = '1'")
    measured.variables["PYTHONPATH"] = str(measured.folder / "site")
    measured.adapter("mine", "import fastmath" + ADAPTER)
    assert measured.newly_measured() == every("mine")
    package.write_text("__version__ = '1.1'")
    assert measured.newly_measured() == every("mine")


def test_editing_gridmark_remeasures_only_what_the_file_computes(project):
    package = project.use_a_copy_of_gridmark()
    project.suite(["numpy", "opencl-naive"], cubes(8, 16))
    project.snakemake()
    figure = project.folder / "results/study/figures/gemm-float32-throughput.svg"

    source = package / "report/kinds/throughput.py"
    source.write_text(source.read_text().replace('"Throughput"', '"Edited"'))
    project.snakemake()
    assert "Edited" in figure.read_text() and len(project.stored()) == 4

    for name, library in [("numpy.py", "numpy"), ("opencl_naive/gemm.cl", "opencl-naive")]:
        with (package / "libraries" / name).open("a") as file:
            file.write("\n")
        assert project.newly_measured() == every(library)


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
    assert measured.newly_measured("--config", "device=one") == every("native", "mine")
    assert set(zip(*measured.summary()[["device", "threads"]].T.values, strict=True)) == {
        ("one", 1),
        ("cpu", len(usable_cpus())),
    }


def test_another_driver_remeasures_the_libraries_that_use_it(project, compile_c):
    from gridmark.plan.devices import present
    from gridmark.plan.opencl_devices import opencl_devices

    project.suite(["numpy", "opencl-naive"], cubes(8, 16))
    project.newly_measured()
    entry = project.folder / present(opencl_devices(afresh=False), {})[0].opencl.loader_entry
    real = (entry.parent / entry.read_text().strip()) if entry.suffix == ".icd" else entry
    # A driver of another build: a shared library that is empty itself, and brings the real one with it.
    flags = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}"]
    other = compile_c(project.write("driver.c", "int build = 2;"), project.folder / "libdriver.so", *flags)
    project.variables["OCL_ICD_VENDORS"] = str(other)
    assert project.newly_measured() == every("opencl-naive")
    assert set(project.summary()["status"]) == {"ok"}


@pytest.mark.parametrize("asking", [["--forceall"], ["--forcerun", "measure"], ["--config", "remeasure=all"]])
def test_forcing_measures_all_and_keeps_the_old_rows(measured, asking):
    first = measured.summary()
    assert measured.newly_measured(*asking) == every("native", "mine")
    assert len(measured.stored()) == 8
    assert measured.summary()["measured_at"].min() > first["measured_at"].max()
    assert measured.newly_measured() == []


def test_a_failure_is_kept_until_it_is_asked_for_again(project, blas):
    blas("native", "SEGFAULT")
    project.suite(["native"], cubes(8, 24))
    assert len(project.newly_measured()) == 2
    assert project.newly_measured() == []
    disturbed = project.stored().query("status == 'ok' and disturbed")  # which are measured again too
    expected = [("native", "m=24 n=24 k=24"), *[("native", "m=8 n=8 k=8")] * len(disturbed)]
    assert project.newly_measured("--config", "remeasure=failed") == expected


def test_a_damaged_or_deleted_store_file_is_measured_again(measured):
    (path,) = measured.folder.glob("results/store/*/*.parquet")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    output = measured.snakemake(SUMMARY)
    assert path.name in output and "4 cases new" in output
    assert set(measured.summary()["status"]) == {"ok"}
    shutil.rmtree("results/store")
    assert measured.newly_measured() == every("native", "mine")
