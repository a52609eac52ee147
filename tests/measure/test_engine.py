import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from gridmark.config.study import Effort
from gridmark.machine import host, load
from gridmark.measure.measurement import Measurement
from gridmark.plan import make_plans
from gridmark.worker.record import Visit
from project import ADAPTER, cubes, need

# Logs its process and the size of each call, which takes as long as it is told to.
COUNTER = """
import os, time
import numpy as np
from gridmark.adapter import Adapter

class Counter(Adapter):
    def __init__(self, target, seconds):
        super().__init__(target)
        self.seconds = seconds

    def gemm(self, case, a, b, c):
        a, b, c = case.matrices(a, b, c)
        def call():
            np.matmul(a, b, out=c)
            time.sleep(self.seconds)
            with open("calls", "a") as file:
                print(os.getpid(), case.m, file=file)
        return call
"""


def calls(project):
    return [tuple(line.split()) for line in (project.folder / "calls").read_text().splitlines()]


@contextmanager
def busy_neighbours(seconds):
    spin = f"import time; print(flush=True); end = time.time() + {seconds}\nwhile time.time() < end: pass"
    spinning = [subprocess.Popen([sys.executable, "-c", spin], stdout=subprocess.PIPE) for _ in host.usable_cpus()]
    try:
        for neighbour in spinning:
            neighbour.stdout.readline()
        yield
    finally:
        for neighbour in spinning:
            neighbour.kill()
            neighbour.communicate()


def test_each_of_the_first_rounds_is_one_fresh_process_for_all_cases(project):
    project.adapter("counter", COUNTER, seconds=0.001)
    project.suite(["counter"], cubes(4, 5))
    assert project.measure()["rounds"].tolist() == [3, 3]
    visits = set(calls(project))
    assert len({pid for pid, _ in visits}) == 3 and len(visits) == 6


def test_a_long_call_is_made_only_a_few_times(project):
    project.adapter("counter", COUNTER, seconds=1.05)
    project.suite(["counter"], cubes(4))
    assert project.measure(budget=1)["status"].tolist() == ["ok"]
    repeats = sum(visit["repeats"] for visit in project.stored()["visits"][0])
    assert len(calls(project)) - 2 * repeats <= 6


def test_samples_and_provenance_are_stored(project):
    project.suite(["numpy"], [{"m": 1024, "n": 1024, "k": 4}, *cubes(16)], mode=["latency", "throughput"])
    rows = project.measure(budget=0.4).set_index("case")
    small = rows.loc["16x16x16"]
    assert small["low_s"] <= small["median_s"] <= small["high_s"]
    assert small["p50_s"] <= small["p90_s"] <= small["p99_s"]
    assert (small[["prepare_s", "first_call_s", "transfer_s", "overhead_s"]] > 0).all()
    assert rows.loc["16x16x16 throughput"][["p50_s", "p99_s"]].isna().all()
    assert rows.loc["1024x1024x4", "peak_memory_bytes"] >= 0.9 * 1024 * 1024 * 4

    stored = project.stored().iloc[0]
    assert all(len(visit["samples_s"]) and visit["load"] >= 0 for visit in stored["visits"])
    provenance = json.loads(stored["provenance"])
    assert {"os", "governor", "python", "gridmark"} <= provenance.keys()
    assert provenance["hardware"]["memory_gib"] > 0 and stored["kernel"]
    assert provenance["threads_read_back"] == stored["threads"] == len(host.usable_cpus())
    assert str(project.folder) not in stored.to_json()


@pytest.mark.all_cpus
def test_a_cold_cache_makes_each_sample_one_call(project):
    project.suite(["numpy"], cubes(16), cache="cold")
    assert project.measure()["status"].tolist() == ["ok"]
    assert {visit["calls"] for visit in project.stored()["visits"][0]} == {1}


def test_a_library_may_live_in_another_environment(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "other"], check=True)
    (site,) = project.folder.glob("other/lib/python*/site-packages")
    (site / "only_here.py").write_text("")
    # The other environment has NumPy, and nothing else that gridmark depends on.
    import numpy

    for path in project.folder.joinpath(numpy.__path__[0]).parent.glob("numpy*"):
        (site / path.name).symlink_to(path)
    project.adapter("there", "import only_here" + ADAPTER, environment="other")
    project.define("here", adapter="there.py")
    project.suite(["here", "there"], cubes(8))
    assert project.measure()["status"].tolist() == ["unavailable", "ok"]


@pytest.mark.parametrize(
    ("times", "stopped", "rounds"),
    [([1.0, 1.001] * 10, "precision", 8), ([1.0, 1.5, 0.7, 1.2] * 9, "budget", 16)],
)
def test_rounds_are_added_until_the_precision_or_the_budget_is_reached(project, times, stopped, rounds):
    project.suite(["numpy"], cubes(8))
    measurement = Measurement(make_plans(project.studies())[0].cases[0], Effort(0.03, budget=1, timeout=1))
    for time in times:
        if not measurement.is_finished:
            measurement.add(Visit(samples_s=[time * 1e-6], elapsed_s=1 / 16))
            measurement.stop_if_settled()
    assert (measurement.stopped, len(measurement.visits)) == (stopped, rounds)


def test_asking_for_more_effort_measures_again_and_less_does_not(project):
    project.suite(["numpy"], cubes(8))
    assert project.measure(precision=1e-9, budget=0.2)["noisy"].all()
    project.measure(precision=1e-9, budget=0.1)
    assert len(project.stored()) == 1
    project.measure(precision=1e-9, budget=0.3)
    assert project.stored()["budget_s"].tolist() == [0.2, 0.3]


def test_a_disturbed_visit_is_repeated(project, monkeypatch):
    answers = iter([True, True])
    monkeypatch.setattr(load.LoadWatch, "wait_for_quiet", lambda self: None)
    monkeypatch.setattr(load.LoadWatch, "watch", lambda self, worker: lambda: next(answers, False))
    project.suite(["numpy"], cubes(8))
    assert not project.measure(budget=0.1)["disturbed"].any()
    assert project.stored()["visits"][0][0]["repeats"] >= 2


@pytest.mark.all_cpus
def test_steady_load_is_noticed_and_marked(project):
    need(len(host.usable_cpus()) == os.cpu_count(), "the whole machine")
    project.suite(["numpy"], cubes(8))
    with busy_neighbours(60):
        rows = project.measure()
    assert rows[["disturbed", "noisy"]].all(axis=None)
    project.measure(remeasure="failed")
    assert len(project.stored()) == 2


def test_temporaries_cost_no_page_faults_even_in_a_workers_first_case(project):
    source = """
import resource
import numpy as np
from gridmark.adapter import Adapter

class Mine(Adapter):
    def copy(self, case, x, y):
        faults = []
        for _ in range(4):
            faults.append(resource.getrusage(resource.RUSAGE_THREAD).ru_minflt)
            [np.ones(1 << 17) for _ in range(8)]
        open("faults", "w").write(str(faults[3] - faults[2]))
        return lambda: np.copyto(y, x)
"""
    project.adapter("mine", source)
    project.suite(["mine"], [{"size": 64}], workload="copy")
    project.measure()
    assert int((project.folder / "faults").read_text()) < 100


def test_a_blas_with_64_bit_integers_under_the_plain_name(project, compile_c):
    source = Path(__file__).parents[1].joinpath("blas.c").read_text()
    wide = re.sub(r"\bint (m|n|k|ld[abc])\b(?=[,)])", r"long \1", source)
    compile_c(project.write("wide.c", wide), project.folder / "libwide.so")
    project.define("wide", adapter="cblas", path="libwide.so")
    project.suite(["wide"], [{"m": 8, "n": 9, "k": 10}])
    assert wide != source and project.measure()["status"].tolist() == ["ok"]


def test_a_long_call_is_never_repeated_for_being_disturbed(project, monkeypatch):
    monkeypatch.setattr(load.LoadWatch, "wait_for_quiet", lambda self: None)
    monkeypatch.setattr(load.LoadWatch, "watch", lambda self, worker: lambda: True)
    project.adapter("counter", COUNTER, seconds=0.03)
    project.suite(["counter"], cubes(4))
    assert project.measure(budget=0.1)["advice"].str.contains("other work").all()
    assert {visit["repeats"] for visit in project.stored()["visits"][0]} == {0}
