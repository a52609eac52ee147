"""GPUs are stand-ins for what drivers answer. The CPU and its driver are real."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pyopencl as cl
import pytest

from gridmark.base.errors import InputError
from gridmark.config.study import DeviceRequest
from gridmark.drivers.opencl import kind_of, pci_bus_of
from gridmark.machine import host, linux
from gridmark.plan import devices
from gridmark.plan.opencl_devices import OpenClDevice, opencl_devices
from project import cubes

CARD = OpenClDevice("nvidia.icd", "pci:0000:3b", "gpu", "NVIDIA A100", "NVIDIA CUDA 580", 108, 79 << 30, False, None)
POCL = replace(CARD, loader_entry="pocl.icd", driver="Portable Computing Language 7.1")


def resolved(monkeypatch, drivers, *names, threads=None):
    monkeypatch.setattr(devices, "opencl_devices", lambda *_: drivers)
    monkeypatch.setattr(devices, "runtime_cards", dict)
    return devices.resolve([DeviceRequest(name, name, threads, "here") for name in names])


def test_a_card_counts_once_and_discrete_ones_come_first(monkeypatch):
    integrated = replace(CARD, loader_entry="intel.icd", address="position:0", name="Iris", integrated=True)
    twin = replace(CARD, address="pci:0000:5e")
    found = resolved(monkeypatch, [integrated, POCL, CARD, twin], "all", "gpu0")
    assert [(device.name, device.opencl) for device in found] == [
        ("cpu", None),
        ("gpu0", CARD),
        ("gpu1", twin),
        ("gpu2", integrated),
    ]
    assert len({device.system for device in found}) == 4 and found[1].system.startswith("nvidia-a100-")


def test_a_like_card_in_another_slot_is_the_same_system(monkeypatch):
    (first,), (second,) = (
        resolved(monkeypatch, [card], "gpu0") for card in [CARD, replace(CARD, address="pci:0000:01")]
    )
    assert first.system == second.system


def test_the_first_cpu_driver_that_compiles_is_used(monkeypatch):
    working = replace(CARD, kind="cpu")
    assert resolved(monkeypatch, [replace(POCL, kind="cpu", problem="too old"), working], "cpu")[0].opencl == working
    with pytest.raises(InputError, match="no gpu0"):
        resolved(monkeypatch, [working], "gpu0")
    with pytest.raises(InputError, match="asks for 9999 threads"):
        resolved(monkeypatch, [], "cpu", threads=9999)


def test_a_cpu_is_never_measured_under_a_gpus_name(project, monkeypatch):
    cpu = devices.present(opencl_devices(afresh=False), {})[0].opencl
    monkeypatch.setattr(devices, "opencl_devices", lambda *_: [replace(cpu, kind="gpu")])
    project.suite(["numpy", "openblas", "opencl"], cubes(8))
    rows = project.measure(device="gpu0")
    assert set(rows["status"]) == {"unsupported"} and set(rows["reason"]) == {"would run on the CPU, not on the GPU"}


def test_without_a_driver_opencl_is_unavailable(project, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(project.folder))
    project.suite(["opencl"], cubes(8))
    (row,) = project.measure().itertuples()
    assert row.status == "unavailable" and "install pocl" in row.reason


def test_what_drivers_say_of_a_device():
    gpu = partial(SimpleNamespace, type=cl.device_type.GPU, name="A card")
    software = [gpu(type=cl.device_type.CPU | cl.device_type.GPU), gpu(name="llvmpipe (LLVM 15.0.6, 256 bits)")]
    assert list(map(kind_of, [gpu(), *software])) == ["gpu", "cpu", "cpu"]
    nvidia = gpu(extensions="cl_nv_device_attribute_query", pci_domain_id_nv=1, pci_bus_id_nv=0, pci_slot_id_nv=0xD8)
    amd = gpu(extensions="cl_amd_device_attribute_query", topology_amd=SimpleNamespace(bus=-125, device=2, function=1))
    assert list(map(pci_bus_of, (nvidia, amd))) == ["0001:00:1b.0", "0000:83:02.1"]


def test_a_cards_memory_is_rounded_to_whole_gib(monkeypatch):
    sizes = [resolved(monkeypatch, [replace(CARD, memory_bytes=mib << 20)], "gpu0")[0] for mib in (81_079, 143_157)]
    assert [device.memory_gib for device in sizes] == [80, 140]


def test_reserved_memory_does_not_make_another_system():
    assert {host.nominal_gib(int(gib * 2**30)) for gib in (58, 62.4, 63.9)} == {64}


def test_a_containers_limits_count(project, monkeypatch):
    project.write("cpu.max", "150000 100000")
    project.write("memory.max", "1000")
    monkeypatch.setattr(linux, "_cgroups", lambda controller: [project.folder])
    assert (len(host.usable_cpus()), host.usable_memory()) == (1, 1000)
