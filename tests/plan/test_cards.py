"""Which card gpu0 is, against a stand-in for the drivers."""

import subprocess
import sys
from dataclasses import replace

from gridmark.base.card_ids import CardId, index_of
from gridmark.config.study import Library
from gridmark.plan import devices
from gridmark.plan.builds import unprobed_builds
from gridmark.plan.cards import Card, cards, runtime_cards
from gridmark.plan.opencl_devices import OpenClDevice, loader_entries, opencl_devices
from gridmark.workloads.gemm import Gemm

# As on a cloud machine, the cards share a bus. The slices share their card's address too.
CARDS = """GPU-aa11 0000:00:1B.0 108 580.1 A100
GPU-bb22 0000:00:1C.0 132 580.1 H100
MIG-cc33 0000:00:1D.0 14 580.1 A100 MIG 1g.10gb
MIG-dd44 0000:00:1D.0 28 580.1 A100 MIG 2g.20gb
"""
OPENCL = OpenClDevice("nvidia.icd", "pci:0000:00:1b.0", "gpu", "A100", "NVIDIA", 108, 80 << 30, False, None, 0x10DE)
READS_SENSORS = """
from gridmark.drivers import nvml
from gridmark.measure.sensors import sensors_of
from gridmark.plan.cards import Card
from gridmark.plan.devices import present

gpus = present([], {"cuda": [Card(**card) for card in nvml.cuda_cards()]})[1:]
assert gpus[0].card.driver == "NVIDIA 580.1"
states = [sensors_of(gpu).readers["card_state"]() for gpu in gpus]
assert [(state["gpu_temperature_c"], state["gpu_throttled"]) for state in states] == [(28, True), (132, False)]
assert (states[1]["gpu_clock_mhz"], states[1]["gpu_other_processes"]) == (1000, 2)
assert sensors_of(gpus[1]).readers["joules"]() == 2.5
assert [sensors_of(gpus[1], budget).energy_window_s for budget in (0.1, 0.8)] == [None, 1]
"""


def test_gpu0_is_the_first_card_that_the_job_may_use(gpus, monkeypatch):
    gpus(CARDS, "libcuda.so.1", "libnvidia-ml.so.1")
    # OpenCL has them in another order, and has the whole card in place of its slices.
    drivers = [replace(OPENCL, address=f"pci:0000:00:{slot}.0") for slot in ("1d", "1c", "1b")]
    for visible, units in {"1,GPU-aa,7,2": [132, 108], "MIG-dd44,2": [28, 14], "": []}.items():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        found = [gpu.card for gpu in devices.present(drivers, runtime_cards())[1:]]
        assert [card.compute_units for card in found] == units
        assert all(not card.opencl if "MIG" in card.name else card.opencl.pci_bus == card.pci_bus for card in found)
        assert all((card.architecture, card.runtime_version) == ("sm_90", 13000) for card in found)


def test_a_new_driver_gives_new_keys_on_the_same_system():
    card, library = Card("A100", 108, 80 << 30, None, "cuda", "NVIDIA 580.1"), Library("numpy", "numpy", {})
    old, new = (devices.present([], {"cuda": [replace(card, driver=driver)]})[1] for driver in ("580.1", "590.2"))
    keys = {unprobed_builds(gpu, [library])[0].key(Gemm(m=1, n=1, k=1)) for gpu in (old, new)}
    assert old.system == new.system and len(keys) == 2


def test_a_card_is_matched_by_uuid_then_by_an_address_that_only_one_has():
    cards = [CardId("aa", "1b"), CardId("bb", "1c"), CardId("cc", "1d"), CardId("dd", "1d"), CardId(None, None)]
    wanted = [("bb", "1b"), ("dd", "1d"), ("ee", "1c"), ("ee", "1d"), (None, "1b"), (None, None)]
    assert [index_of(CardId(*card), cards) for card in wanted] == [1, 3, 1, None, 0, None]


def test_nvidias_opencl_driver_is_tried_once_even_if_nothing_registers_it(project, monkeypatch):
    monkeypatch.setattr("gridmark.plan.opencl_devices.SYSTEM_VENDORS", project.folder)
    assert loader_entries(has_cuda=True) == [*loader_entries(), "libnvidia-opencl.so.1"]
    registered = project.write("nvidia.icd", "libnvidia-opencl.so.1")
    assert loader_entries(has_cuda=True)[-1] == str(registered)


def test_rocms_variables_apply_in_turn(gpus, monkeypatch):
    gpus(CARDS, "libamdhip64.so")
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "2,1")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "1")
    other = replace(OPENCL, address="position:0", name="Iris", maker=0x8086)
    found = cards([replace(OPENCL, maker=0x1002), other], runtime_cards())
    assert [(card.name, card.architecture) for card in found] == [("H100", "gfx90a"), ("Iris", None)]


def test_the_chosen_cards_sensors_are_read_and_its_driver_is_known(gpus, monkeypatch):
    gpus(CARDS, "libcuda.so.1", "libnvidia-ml.so.1")
    for name, value in {"CUDA_VISIBLE_DEVICES": "3,1", "HAS_ENERGY": "1", "THROTTLED": "1"}.items():
        monkeypatch.setenv(name, value)
    # Only a new process finds the stand-in for NVML.
    subprocess.run([sys.executable, "-c", READS_SENSORS], check=True)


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
