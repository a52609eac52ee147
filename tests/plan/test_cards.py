"""Which card gpu0 is, against a stand-in for the drivers."""

import subprocess
import sys
from dataclasses import replace

import pytest

from gridmark.config.study import Library
from gridmark.plan import devices
from gridmark.plan.cards import cards, runtime_cards
from gridmark.plan.opencl_devices import OpenClDevice, opencl_devices
from gridmark.prepare import environments
from gridmark.results import load_summary
from project import ON_A_GPU, cubes

CARDS = "GPU-aa11 3b 108 580.1 A100\nGPU-bb22 5e 132 580.1 H100\nMIG-cc33 af 14 580.1 A100 MIG 1g.10gb\n"
OPENCL = OpenClDevice("nvidia.icd", "pci:0000:3b", "gpu", "A100", "NVIDIA CUDA", 108, 80 << 30, False, None, 0x10DE)
ASKS_CUDA = """
    def begin(self, case):
        from gridmark.drivers.cuda import ordinal_of
        assert ordinal_of(self.target) == 1
"""


def test_gpu0_is_the_first_card_that_the_job_may_use(gpus, monkeypatch):
    gpus(CARDS, "libcuda.so.1", "libnvidia-ml.so.1")
    drivers = [replace(OPENCL, address="pci:0000:5e"), OPENCL]  # in another order, and all of them
    for visible, buses in {"1,0": ["5e", "3b"], "GPU-aa": ["3b"], "MIG-cc33": ["af"], "": [], "1,7,0": ["5e"]}.items():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        found = devices.present(drivers, runtime_cards())[1:]
        assert [gpu.pci_bus[-2:] for gpu in found] == buses
        assert all(gpu.opencl.pci_bus == gpu.pci_bus if gpu.opencl else "MIG" in gpu.product for gpu in found)


def test_rocms_variables_apply_in_turn(gpus, monkeypatch):
    gpus(CARDS, "libamdhip64.so")
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "2,1")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "1")
    other = replace(OPENCL, address="position:0", name="Iris", maker=0x8086)
    found = cards([replace(OPENCL, maker=0x1002), other], runtime_cards())
    assert [(card.name, card.runtime) for card in found] == [("H100", "hip"), ("Iris", None)]


def test_the_chosen_cards_state_is_recorded_and_a_new_driver_is_noticed(project, gpus, monkeypatch):
    gpus(CARDS, "libcuda.so.1", "libnvidia-ml.so.1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,0")
    monkeypatch.setenv("HAS_ENERGY", "1")
    project.adapter("mine", ON_A_GPU + ASKS_CUDA)
    project.suite(["mine"], cubes(8))
    project.preloaded_server = None  # only a new process finds the stand-in for NVML
    project.gridmark("measure", "--config", "device=gpu1")
    (row,) = load_summary().itertuples()
    assert (row.status, row.hardware, row.gpu_temperature_c, row.gpu_clock_mhz, row.gpu_throttled) == (
        "ok",
        "A100",
        0x3B,
        1000,
        1,
    )
    assert row.gpu_other_processes == 2 and row.noisy and row.energy_j > 0

    monkeypatch.delenv("HAS_ENERGY")
    project.write("cards", CARDS.replace("580.1", "590.2"))
    (again,) = project.measure(device="gpu1").itertuples()
    assert again.system == row.system and again.key != row.key


def test_a_worker_opens_the_one_of_pocls_two_devices_that_it_is_given(monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "pthread basic")
    first, second = (device for device in opencl_devices(afresh=True) if device.driver.startswith("Portable"))
    found = devices.present([replace(device, kind="gpu") for device in (first, second)], {})[1:]
    assert [gpu.name for gpu in found] == ["gpu0", "gpu1"] and first.name != second.name
    monkeypatch.setenv("OCL_ICD_VENDORS", first.loader_entry)
    for gpu in found:
        target = f"Target('gpu', 1, {gpu.opencl.address!r})"
        script = f"from gridmark.libraries.opencl_base import *; print(opened({target}).name)"
        assert (
            subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == gpu.product
        )


@pytest.mark.parametrize(
    ("adapter", "python", "has_cuda", "recipe"),
    [
        ("cublas", None, True, "cuda.yaml"),
        ("cublas", None, False, None),
        ("cublas", "mine", True, None),
        ("opencl", None, True, None),
    ],
)
def test_only_the_default_environment_gives_way_to_cudas(monkeypatch, adapter, python, has_cuda, recipe):
    library = Library(adapter, adapter, {}, python)
    monkeypatch.setattr(sys, "prefix", str(environments.HOME / ".environment"))
    assert getattr(environments.recipe_of(library, has_cuda), "name", None) == recipe
    monkeypatch.setattr(sys, "prefix", "/a/venv")
    assert environments.recipe_of(library, has_cuda) is None
