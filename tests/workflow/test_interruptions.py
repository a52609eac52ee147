"""However a run is stopped, the same command finishes it: no lock left, no orphan, no duplicate, no visit lost."""

import os
import signal
from itertools import pairwise

import psutil
import pytest

from project import SUMMARY, cubes, is_gone, wait_until

# Notes in a file when each of its visits begins and ends.
DIARIST = """
import os, time
import numpy as np
from gridmark.adapter import Adapter

class Diarist(Adapter):
    def gemm(self, case, a, b, c):
        self.start, self.output = time.monotonic(), c
        a, b, c = case.matrices(a, b, c)
        return lambda: (np.matmul(a, b, out=c), time.sleep(0.02))

    def is_overrun(self, buffer):  # the last thing that a visit asks
        if buffer is self.output:
            with open(os.environ["VISITS"], "a") as file:
                print(self.start, time.monotonic(), os.getpid(), file=file)
"""


@pytest.fixture
def slow(project):
    project.preloaded_server = None
    project.adapter("diarist", DIARIST)
    project.suite(["diarist"], cubes(4, 5, 6, 7))
    project.variables["VISITS"] = str(project.write("visits", ""))
    return project


def visits(project):
    return [tuple(map(float, line.split())) for line in (project.folder / "visits").read_text().splitlines()]


def journalled(project):
    return sum(path.read_text().count("\n") for path in project.folder.glob("results/.journal/*"))


def assert_complete(project, rows=4):
    assert len(project.stored()) == rows
    assert project.summary()["status"].tolist() == ["ok"] * 4
    assert journalled(project) == 0


@pytest.mark.parametrize(
    "stop",
    [
        lambda pid: os.killpg(pid, signal.SIGINT),
        lambda pid: os.kill(pid, signal.SIGKILL),
        lambda pid: os.killpg(pid, signal.SIGKILL),
    ],
    ids=["ctrl-c", "kill snakemake", "kill snakemake and its job"],
)
def test_a_stopped_run_resumes(slow, stop, preloaded_server):
    run = slow.start(SUMMARY)
    wait_until(lambda: journalled(slow) >= 6)
    family = psutil.Process(run.pid).children(recursive=True)
    stop(run.pid)
    run.communicate(timeout=60)
    wait_until(lambda: all(map(is_gone, family)), seconds=10)

    slow.preloaded_server = preloaded_server
    slow.snakemake(SUMMARY)
    assert_complete(slow)
    kept = sum(1 + visit["repeats"] for row in slow.stored()["visits"] for visit in row)
    assert 0 <= len(visits(slow)) - kept <= 2  # the one in flight, and perhaps one that had just been disturbed


def test_a_killed_worker_costs_no_case(slow, preloaded_server):
    slow.preloaded_server = preloaded_server
    run = slow.start(SUMMARY)
    os.kill(int(wait_until(lambda: visits(slow))[0][2]), signal.SIGKILL)
    slow.finish(run)
    assert_complete(slow)


def test_an_interrupted_remeasuring_does_only_the_rest(slow, preloaded_server, monkeypatch):
    monkeypatch.setenv("VISITS", slow.variables["VISITS"])
    slow.newly_measured_here()
    before = len(visits(slow))
    run = slow.start(SUMMARY, "--forceall")
    wait_until(lambda: len(visits(slow)) >= before + 11)
    os.killpg(run.pid, signal.SIGINT)
    run.communicate(timeout=60)
    slow.preloaded_server = preloaded_server
    slow.snakemake(SUMMARY, "--forceall")
    assert_complete(slow, rows=8)


def test_two_runs_at_once_take_turns_and_share_the_work(slow, preloaded_server):
    slow.preloaded_server = preloaded_server
    slow.write("other.yaml", (slow.folder / "study.yaml").read_text().replace(": 7", ": 9"))
    other = SUMMARY.replace("study", "other")
    runs = [slow.start(SUMMARY), slow.start(SUMMARY), slow.start(other, "--config", "suite=other.yaml")]
    for run in runs:
        slow.finish(run)
    assert_complete(slow, rows=5)
    assert len(visits(slow)) >= 15
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(sorted(visits(slow))))


def test_a_full_disk_is_named_and_loses_nothing(slow, compile_c, preloaded_server):
    source = """
    #include <errno.h>
    #include <unistd.h>
    int fsync(int descriptor) { if (access("full", F_OK)) return 0; errno = ENOSPC; return -1; }
    """
    slow.variables["LD_PRELOAD"] = str(compile_c(slow.write("full.c", source), slow.folder / "libfull.so"))
    full = slow.write("full", "")
    output = slow.snakemake(SUMMARY, status=1)
    assert "No space left on device" in output and "Traceback" not in output
    assert not list(slow.folder.glob("results/store/*/*"))

    full.unlink()
    slow.preloaded_server = preloaded_server
    before = visits(slow)
    slow.snakemake(SUMMARY)
    assert_complete(slow)
    assert visits(slow) == before
