"""Against stand-ins for the kernel's files."""

import pytest

from gridmark.adapter import Target
from gridmark.worker import meters


def test_rapl_adds_up_packages_and_survives_a_wrap(project, monkeypatch):
    zones = {"0": "package-0", "1": "package-1", "0:0": "core", "2": "psys"}
    for zone, name in zones.items():
        for file, text in {"name": name, "max_energy_range_uj": 10_000_000, "energy_uj": 9_000_000}.items():
            project.write(f"intel-rapl:{zone}/{file}", f"{text}\n")
    monkeypatch.setattr(meters, "POWERCAP", project.folder)
    used = meters.energy_meter(Target("cpu", 1)).start()
    for zone in zones:
        project.write(f"intel-rapl:{zone}/energy_uj", "9500000" if zone == "1" else "1000000")
    assert used() == pytest.approx(2.5)

    (project.folder / "intel-rapl:0/energy_uj").unlink()
    assert meters.energy_meter(Target("cpu", 1)) is None
