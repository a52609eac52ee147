import os
import threading

import pytest

from gridmark.machine import linux
from gridmark.worker.threads import Threads
from project import cubes


@pytest.mark.all_cpus
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_busy_threads_get_a_cpu_each_and_are_then_free():
    cpus, done, threads = linux.allowed_cpus(), threading.Event(), Threads()
    helper = threading.Thread(target=lambda: [None for _ in iter(done.is_set, True) if False])
    helper.start()
    try:
        with threads.watched():
            done.wait(0.05)
        with threads.spread(cpus[::-1]):
            assert linux.cpus_of(helper.native_id) == {cpus[-1]}
            assert linux.cpus_of(0) == set(cpus)  # or a thread that it starts would be bound for good
        assert linux.cpus_of(helper.native_id) == set(cpus)
    finally:
        done.set()


def test_the_threads_that_did_the_work_are_counted(project):
    source = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from gridmark.adapter import Adapter

class Three(Adapter):
    def gemm(self, case, a, b, c):
        a, b, c = case.matrices(a, b, c)
        pools = [ThreadPoolExecutor(1) for _ in range(3)]
        return lambda: [pool.submit(np.matmul, a, b, c).result() for pool in pools]
"""
    project.adapter("three", source)
    project.suite(["numpy", "three"], cubes(512))
    assert project.measure()["busy_threads"].tolist() == [1, 3]


def test_a_quotas_throttling_is_read_from_either_version_of_cgroups(tmp_path, monkeypatch):
    for name, text in {"2": "nr_throttled 3\nthrottled_usec 1500000\n", "1": "throttled_time 250000000\n"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "cpu.stat").write_text(text)
    monkeypatch.setattr(linux, "_groups_with_quota", lambda: list(tmp_path.iterdir()))
    assert linux.seconds_throttled() == 1.75
