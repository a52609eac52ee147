"""Against stand-ins for the kernel's files. tests/plan/test_cards.py covers NVML."""

import pytest

from gridmark.machine import linux
from gridmark.measure.sensors import sensors_of
from gridmark.plan.devices import present
from project import cubes

ZONES = {"0": "package-0", "1": "package-1", "0:0": "core", "2": "psys"}
# Each call uses 7 µJ of the first package.
HUNGRY = """
import numpy as np
from gridmark.adapter import Adapter

class Hungry(Adapter):
    used = 0

    def gemm(self, case, a, b, c):
        a, b, c = case.matrices(a, b, c)
        counter = open("intel-rapl:0/energy_uj", "r+b", buffering=0)
        def call():
            self.used += 7
            counter.seek(0)
            counter.write(b"%08d" % self.used)
            np.matmul(a, b, out=c)
        return call
"""


@pytest.fixture
def rapl(project, monkeypatch):
    for zone, name in ZONES.items():
        for file, text in {"name": name, "max_energy_range_uj": 10_000_000, "energy_uj": 9_000_000}.items():
            project.write(f"intel-rapl:{zone}/{file}", f"{text}\n")
    monkeypatch.setattr(linux, "POWERCAP", project.folder)


def test_rapl_adds_up_packages_and_survives_a_wrap(project, rapl):
    joules = sensors_of(cpu := present([], {})[0]).readers["joules"]
    for zone in ZONES:
        project.write(f"intel-rapl:{zone}/energy_uj", "9500000" if zone == "1" else "1000000")
    assert joules() == pytest.approx(2.5)

    (project.folder / "intel-rapl:0/energy_uj").unlink()
    assert sensors_of(cpu).readers == {}


def test_the_parent_reads_the_counter_just_around_the_calls(project, rapl):
    project.adapter("hungry", HUNGRY)
    project.suite(["hungry"], cubes(8))
    assert project.measure()["energy_j"].tolist() == [pytest.approx(7e-6)]
