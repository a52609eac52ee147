"""Kinds of core and a container's memory, from files laid out as the kernel's."""

import pytest

from gridmark.machine import host, linux, linux_limits


@pytest.fixture
def cpus(project, monkeypatch):
    """Four CPUs, of which the last two are the threads of one core."""
    for cpu, siblings in enumerate(["0", "1", "2-3", "2-3"]):
        project.write(f"devices/system/cpu/cpu{cpu}/topology/thread_siblings_list", siblings)
    monkeypatch.setattr(linux, "CPUS", project.folder / "devices/system/cpu")
    monkeypatch.setattr(linux, "allowed_cpus", lambda: [0, 1, 2, 3])
    monkeypatch.setattr(linux, "cpu_quotas", list)
    linux_limits.kind_of.cache_clear()
    yield
    linux_limits.kind_of.cache_clear()


INTEL = {"cpu_atom/cpus": "0-1", "cpu_core/cpus": "2,3"}
ARM, AMD = {}, {}
for number, (part, capacity, kib) in enumerate([("0xd05", "400", "8192K")] * 2 + [("0xd0b", "1024", "16384K")] * 2):
    folder = f"system/cpu/cpu{number}"
    ARM |= {f"{folder}/regs/identification/midr_el1": part, f"{folder}/cpu_capacity": capacity}
    AMD |= {f"{folder}/cache/index3/size": kib, f"{folder}/cache/index3/shared_cpu_list": ""}


@pytest.mark.parametrize("files", [INTEL, ARM, AMD], ids=["intel", "arm", "amd"])
def test_kinds_of_core_are_told_apart_and_the_strong_come_first(project, cpus, files):
    for name, text in files.items():
        project.write(f"devices/{name}", text)
    assert host.usable_cpus() == [2, 0, 1, 3]
    assert host.cores_among([0]) == host.cores_among([1]) != host.cores_among([2])
    assert [sum(host.cores_among(pair).values()) for pair in ([0, 1], [2, 3])] == [2, 1]


@pytest.mark.parametrize(
    "files",
    [
        {"max": "1000", "current": "900", "stat": "anon 300\nactive_file 200\ninactive_file 400"},
        {"limit_in_bytes": "1000", "usage_in_bytes": "900", "stat": "inactive_file 1\ntotal_inactive_file 600"},
    ],
    ids=["version 2", "version 1"],
)
def test_a_containers_page_cache_is_free_and_its_other_memory_is_not(project, monkeypatch, files):
    for name, text in files.items():
        project.write(f"memory.{name}", text)
    monkeypatch.setattr(linux, "_cgroups", lambda controller: [project.folder])
    assert host.usable_memory() == 700
