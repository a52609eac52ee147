"""The pages of real runs, in Chromium."""

import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from gridmark.results import load_samples
from project import ADAPTER, ROOT, cubes, wait_until

pytestmark = pytest.mark.system_packages

HOSTILE = "</script><img src=x onerror=alert(1)>'$(x)"
FAULTY = ADAPTER.replace(
    "        return lambda:",
    """        if case.m == 16:
            return lambda: c.fill(1)
        if case.m == 24:
            raise RuntimeError("no kernel for <b>this</b> size")
        return lambda:""",
)
STUCK = ADAPTER.replace(
    "        return lambda:",
    """        if case.m > 8:
            import pathlib, time
            pathlib.Path(__file__).with_name("mark").touch()
            time.sleep(60)
        return lambda:""",
)
SCALE = """
def inputs(rng, rows):
    return {"x": rng.standard_normal(rows)}

def reference(x):
    return 2 * x
"""


def test_a_run_that_failed(project, read, write, one_round):
    project.adapter("faulty", FAULTY)
    project.suite(["numpy", "faulty"], cubes(8, 16, 24))
    project.measure()
    write()
    reader = read()
    assert {"4 of 6 results verified", "2 failed"} <= set(reader.texts(".tally li"))
    assert "over the 1 case that they share" in reader.texts(".card .headline")[0]
    wrong, crashed = reader.texts("#missing li")
    assert "1 case wrong: gemm float32 16x16x16" in wrong and "no kernel for <b>this</b> size" in crashed
    assert [row["Status"] for row in reader.table(reader.section("coverage"))] == ["wrong", "crashed"]

    reader.tick("library", "numpy")
    assert reader.texts(".tally li")[0] == "3 of 3 results verified" and reader.texts("#missing") == []


def test_a_run_that_was_interrupted(project, read, one_round):
    project.adapter("stuck", STUCK)
    project.suite(["stuck"], cubes(8))
    project.measure()
    project.suite(["stuck"], cubes(8, 16, 24))
    server, project.preloaded_server = project.preloaded_server, None
    run = project._start("gridmark", "measure")
    wait_until((project.folder / "mark").exists)
    os.killpg(run.pid, signal.SIGINT)
    run.communicate(timeout=60)
    project.preloaded_server = server
    project.snakemake("figures")

    reader = read("results/study/report.html")
    assert {"1 of 3 results verified", "2 never measured"} <= set(reader.texts(".tally li"))
    (missing,) = reader.texts("#missing li")
    assert "never measured: gemm float32 16x16x16 and gemm float32 24x24x24" in missing
    reader.section("coverage").get_by_role("link", name="24x24x24").click()
    assert "run the suite again" in reader.page.locator("dialog[open]").inner_text()

    # Snakemake's own report gets a page that is always small enough for its frame, and the whole one to download.
    project.snakemake("figures", "--report", "snakemake.html")
    text, folder = Path("snakemake.html").read_text(), Path("results/study")
    assert str(ROOT) not in text and str(project.folder) not in text and str(Path(sys.prefix)) not in text
    assert "2 never measured" in (folder / ".report/answers.html").read_text()
    assert re.findall(r'"filename": "([^"]+\.(?:html|zip))"', text) == ["answers.html", "report.zip"]
    assert zipfile.ZipFile(folder / ".report/report.zip").read("report.html") == (folder / "report.html").read_bytes()


def fresh_clone(folder):
    """A copy of the tree, with no results or configuration of the user's. Its ./run takes this environment as built."""
    for name in ["config", "envs", "profiles", "workflow"]:
        shutil.copytree(ROOT / name, folder / name)
    for name in ["run", "Snakefile", ".python-version"]:
        shutil.copy(ROOT / name, folder)
    (folder / ".environment/bin").mkdir(parents=True)
    program = folder / ".environment/bin/gridmark"
    program.write_text(f'#!/bin/sh\nPYTHONPATH={folder}/workflow/scripts exec {sys.executable} -m gridmark "$@"\n')
    program.chmod(0o755)
    (fingerprint,) = re.findall(r"^fingerprint=.*", (folder / "run").read_text(), re.MULTILINE)
    script = f'root=$PWD recipe=envs/default.yaml; {fingerprint}; echo "$fingerprint" >.environment/.recipe'
    subprocess.run(["bash", "-c", script], cwd=folder, check=True)
    return folder


def test_copied_commands_repeat_results_in_a_fresh_clone(project, read, write, one_round, tmp_path_factory):
    files = ["kernels/mine.py", "work/scale.py", "kernels/twice.py"]
    for name, text in zip(files, [ADAPTER, SCALE, "def scale(x, tile):\n    return x + x\n"], strict=True):
        project.write(name, text)
    project.define(HOSTILE, adapter=files[0], variables={"MINE_MODE": "a b"})
    project.define("twice", function=f"{files[2]}:scale", tile=[4, 8])
    benchmarks = [
        {"workload": "gemm", "libraries": [HOSTILE], "shapes": cubes(8)},
        {"workload": files[1], "libraries": ["twice[tile=8]"], "shapes": [{"rows": 64}]},
    ]
    project.write("study.yaml", str({"benchmarks": benchmarks}))
    summary = project.measure()
    write()
    reader, clone, samples = read(), fresh_clone(tmp_path_factory.mktemp("clone")), load_samples()
    for row in summary.itertuples():
        reader.go(result=row.id)
        reader.page.locator("dialog[open]", has_text=row.key).wait_for()
        shown = [
            float(time)
            for line in reader.table(reader.page.locator("dialog .foot"))
            for time in line["seconds"].split()
        ]
        assert shown == pytest.approx(samples.loc[samples["id"] == row.id, "seconds"].tolist(), rel=0.002)

        # Only the files that the page names are brought along.
        for name in re.search("of yours: (.*)\\.", reader.texts("dialog .note")[0])[1].split(", "):
            (clone / name).parent.mkdir(exist_ok=True)
            shutil.copy(name, clone / name)
        command = reader.copied_command()
        done = subprocess.run(["bash", "-c", f"{command} budget=0.01"], cwd=clone, capture_output=True, text=True)
        assert done.returncode == 0 and "./run gridmark" in command, done.stderr
    repeated = pq.read_table(clone / "results/store").to_pandas()
    assert set(repeated["key"]) == set(summary["key"]) and list(repeated["status"]) == ["ok", "ok"]
    assert reader.page.locator("img").count() == 0
