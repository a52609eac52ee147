"""The whole GPU path with no hardware: real OpenCL drivers behind as_cards.c, and gpus.c for CUDA and NVML."""

from pathlib import Path

import pytest

from gridmark.base.errors import InputError
from gridmark.plan.opencl_devices import loader_entries
from project import cubes, need_system_package

# They share a bus, and CUDA has them in another order than OpenCL.
CARDS = "GPU-bb22 0000:00:1C.0 132 580.1 Second\nGPU-aa11 0000:00:1B.0 108 580.1 First\n"
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
# Its kernel takes 100 µs on CUDA's first card and 200 µs on the second, in a stream that is not the default one.
ON_CUDA = """
import numpy as np
from gridmark.adapter import Adapter, Description
from gridmark.drivers import gpu_runtimes

class Mine(Adapter):
    def __init__(self, target):
        super().__init__(target)
        self.microseconds = 100 * (1 + gpu_runtimes.ordinal_of(target, "cuda"))
        self.cuda = gpu_runtimes.loaded("cuda").library
        self.wait = self.cuda.cuCtxSynchronize

    def describe(self):
        return Description(kind="gpu")

    def gemm(self, case, a, b, c):
        a, b, c = case.matrices(a, b, c)
        return lambda: (np.matmul(a, b, out=c), self.cuda.run_kernel(1, self.microseconds))
"""


@pytest.fixture
def as_cards(project, compile_c, monkeypatch):
    def install(real_driver):
        shim = compile_c(Path(__file__).with_name("as_cards.c"), project.folder / "libcards.so")
        monkeypatch.setenv("OCL_ICD_VENDORS", str(shim))
        monkeypatch.setenv("REAL_DRIVER", str(real_driver))

    return install


def test_two_cards_on_one_bus_from_snakemake_to_the_report(project, gpus, as_cards, monkeypatch):
    pocl = Path(loader_entries()[0])
    as_cards(pocl.parent / pocl.read_text().strip())
    gpus(CARDS, "libcuda.so.1", "libnvidia-ml.so.1")
    monkeypatch.setenv("POCL_DEVICES", "pthread pthread")
    monkeypatch.setenv("THROTTLED", "1")
    project.adapter("mine", ON_CUDA)
    project.suite(["opencl-naive", "mine"], cubes(16))
    project.preloaded_server = None  # only a new process finds the stand-ins
    project.snakemake("--config", "device=gpu0,gpu1")

    rows = project.summary().set_index(["library", "device"]).sort_index()
    assert set(rows["status"]) == {"ok"} and rows["device_s"].notna().all(), rows["reason"].tolist()
    assert rows.loc["opencl-naive", "hardware"].tolist() == ["Second", "First"]
    assert rows.loc["opencl-naive", "kernel"].str.contains("stand-in 1").tolist() == [True, False]
    assert rows.loc["mine", "gpu_temperature_c"].tolist() == [132, 108]
    assert rows.loc["mine", "device_s"].tolist() == pytest.approx([100e-6, 200e-6], rel=0.01)
    visits = [visit for visits in project.stored()["visits"] for visit in visits]
    assert any(visit["repeats"] for visit in visits) and not any(visit["gpu_throttled"] for visit in visits)
    page = (project.folder / "results/study/report.html").read_text()
    assert "Second" in page and "First" in page


@pytest.mark.system_packages
def test_a_simulator_is_no_gpu_but_can_stand_in_for_one(project, one_round, as_cards, monkeypatch):
    need_system_package(OCLGRIND.exists(), "Oclgrind")
    project.suite(["opencl-naive"], cubes(4))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(OCLGRIND))
    with pytest.raises(InputError, match="there is no gpu0"):
        project.measure(device="gpu0")

    as_cards(OCLGRIND)
    (row,) = project.measure(device="gpu0").itertuples()
    assert (row.status, row.hardware) == ("ok", "stand-in 0")
