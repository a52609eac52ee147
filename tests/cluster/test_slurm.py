"""Against the Slurm that slurm.sh starts, and never any other."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from project import ON_A_GPU, ROOT, SUMMARY, cubes, wait_until

pytestmark = [
    pytest.mark.skipif(not os.environ.get("TEST_SLURM"), reason="run it under tests/cluster/slurm.sh"),
    pytest.mark.all_cpus,
    pytest.mark.usefixtures("on_a_cluster"),
]

NODES = Path("/run/nodes")
PROFILE = ["--profile", ROOT / "profiles/slurm", "--slurm-no-account", "--slurm-status-command=squeue"]
# Each node has both models, in the order of gres.conf.
CARDS = "GPU-aa11 0000:3B:00.0 100 580.1 A100\nGPU-bb22 0000:5E:00.0 100 580.1 H100\n"
# In its second round, a node that has the file `gate` waits there.
WAITS = """
    def __init__(self, target):
        super().__init__(target)
        import os, time
        while os.path.exists("/run/node/gate") and os.path.exists("/run/node/visited"):
            open("/run/node/waiting", "w").close()
            time.sleep(0.1)

    def begin(self, case):
        open("/run/node/visited", "w").close()
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_submit_cancel_resume_and_change(project, gpus, monkeypatch):
    monkeypatch.delenv("GRIDMARK_LOCK")  # each node has a lock of its own in the usual place
    gpus("", "libcuda.so.1", "libnvidia-ml.so.1")
    for node in ["one", "two"]:
        for library in Path("drivers").iterdir():
            shutil.copy(library, NODES / node)
        (NODES / node / "cards").write_text(CARDS)
        (NODES / node / "gate").touch()
    project.variables = {"LD_LIBRARY_PATH": "/run/node", "CARDS": "/run/node/cards"}
    project.adapter("mine", ON_A_GPU + WAITS)
    project.suite(["mine"], cubes(8, 16))
    project.config["devices"] = {
        card: {"partition": "gpu", "gpu_model": card, "constraint": node, "threads": 1}
        for card, node in {"a100": "one", "h100": "two"}.items()
    }
    command = [SUMMARY, *PROFILE, "--config", "device=a100,h100"]
    assert "up to 4 cases" in project.gridmark("plan", "--config", "device=a100,h100")

    # Both nodes are measuring at once, with what the plan asked for. Then one job is cancelled.
    run = project.start(*command)
    wait_until(lambda: run.poll() is not None or len(list(NODES.glob("*/waiting"))) == 2, 200)
    jobs = sorted(output_of("squeue", "--noheader", "--format=%N %P %f %h %l %m").splitlines())
    assert jobs == ["one gpu one NO 11:00 1501M", "two gpu two NO 11:00 1501M"], project.finish(run)
    steps = [line for line in output_of("scontrol", "--oneliner", "show", "steps").splitlines() if "batch" not in line]
    assert len(steps) == 2 and all(" CPUs=8 " in step for step in steps), steps
    subprocess.run(["scancel", "--nodelist=one"], check=True)
    (NODES / "two/gate").unlink()
    project.finish(run, status=1)
    assert project.stored()["hardware"].tolist() == ["H100"] * 2
    kept = [json.loads(path.read_text())["visit"]["samples_s"] for path in Path("results/.journal").iterdir()]
    assert len(kept) == 2

    # The rest is resumed; and the other node has a new driver, and the suite a new shape.
    (NODES / "one/gate").unlink()
    (NODES / "two/cards").write_text(CARDS.replace("580.1", "590.2"))
    project.suite(["mine"], cubes(8, 16, 24))
    assert "4 cases new, 2 stored" in project.gridmark("plan", "--config", "device=a100,h100")
    assert "6 cases new, 0 stored" in project.snakemake(*command)
    stored, rows = project.stored(), project.summary()
    assert len(stored) == 8 and all(
        samples in [list(visits[0]["samples_s"]) for visits in stored["visits"]] for samples in kept
    )
    assert rows.groupby("device")["hardware"].agg(set).to_dict() == {"a100": {"A100"}, "h100": {"H100"}}
    assert set(rows["status"]) == {"ok"} and rows["system"].nunique() == 2 and len(rows) == 6
