"""Who waits for whom, and who outlives whom."""

import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from gridmark.machine import host
from gridmark.machine.lock import alone, between_visits, undisturbed
from gridmark.plan import probes
from project import is_gone, wait_until


def test_short_work_runs_between_two_visits_and_never_during_one(capsys):
    events = []

    def draw():
        with between_visits("draw"):
            time.sleep(0.05)
            events.append("drawn")

    with alone(), ThreadPoolExecutor() as pool:
        with undisturbed():
            pool.submit(draw)
            wait_until(lambda: "waiting to draw until" in capsys.readouterr().err)
            events.append("first visit")
        with undisturbed():
            events.append("second visit")
    assert events == ["first visit", "drawn", "second visit"]


def test_a_gpu_is_opened_by_one_probe_at_a_time(monkeypatch):
    running, most = set(), {True: 0, False: 0}

    def run(probe, _timeout):
        running.add(probe.name)
        time.sleep(0.03)
        most[probe.opens_gpu] = max(most[probe.opens_gpu], len(running))
        running.remove(probe.name)
        return probe.name

    monkeypatch.setattr(probes, "_run", run)
    monkeypatch.setattr(host, "usable_cpus", lambda: range(8))
    asked = [probes.Probe(sys.executable, {}, {}, [0], opens_gpu=name in "ace", name=name) for name in "abcdef"]
    assert probes.ask(asked, 1, afresh=True) == list("abcdef") and most[True] == 1 < most[False]


def test_a_program_and_what_it_has_started_end_with_a_killed_run(project):
    project.preloaded_server = None
    script = "setsid sleep 60 & echo $$ $! > new; mv new pids; sleep 60"
    project.define("slow", adapter="command", arguments=["sh", "-c", script], pattern="(1)", unit="s")
    project.suite(["slow"], [{}], workload="command", test="demo")
    with project.start_gridmark("measure") as run:
        wait_until((project.folder / "pids").exists)
        programs = [psutil.Process(int(pid)) for pid in (project.folder / "pids").read_text().split()]
        os.kill(run.pid, signal.SIGKILL)
    assert len(programs) == 2 and wait_until(lambda: all(map(is_gone, programs)), seconds=10)
