import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

import preloaded
from gridmark.config.study import FEWEST_ROUNDS
from gridmark.measure.measurement import Measurement
from project import Project

ALL_CPUS = sorted(os.sched_getaffinity(0))
# A test's own arithmetic has one CPU, on which more threads would only spin. Workers get theirs from the device.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
threadpool_limits(1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that use every CPU, and those that they would disturb, take turns in one process."""
    for item in items:
        if item.get_closest_marker("all_cpus") or item.get_closest_marker("timed"):
            item.add_marker(pytest.mark.xdist_group("in-turn"))


@pytest.fixture(scope="session", autouse=True)
def own_cache_and_lock(pytestconfig, tmp_path_factory):
    """Compiled kernels, probes and environments stay in pytest's cache; `--cache-clear` starts afresh."""
    os.environ["XDG_CACHE_HOME"] = str(pytestconfig.cache.mkdir("gridmark"))
    os.environ["GRIDMARK_LOCK"] = str(tmp_path_factory.mktemp("lock"))


@pytest.fixture(autouse=True)
def own_cpu(request, worker_id):
    """Each process of pytest measures on a CPU of its own, so they need not share a lock."""
    cpu = ALL_CPUS[int(worker_id.removeprefix("gw").replace("master", "0")) % len(ALL_CPUS)]
    os.sched_setaffinity(0, ALL_CPUS if request.node.get_closest_marker("all_cpus") else [cpu])


@pytest.fixture(scope="session")
def preloaded_server(own_cache_and_lock, tmp_path_factory):
    """Gives a function that starts the server of preloaded.py, once, and returns its address."""
    with ExitStack() as stack:

        @cache
        def address():
            path = tmp_path_factory.mktemp("preloaded") / "socket"
            server = subprocess.Popen([sys.executable, preloaded.__file__, "serve", path], stdout=subprocess.PIPE)
            stack.enter_context(server)
            stack.callback(server.kill)
            server.stdout.readline()
            return path

        yield address


@pytest.fixture
def project(tmp_path, monkeypatch, preloaded_server):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path, preloaded_server)


@pytest.fixture
def one_round(monkeypatch):
    """For tests of what a library computes, which later rounds would only repeat: a visit counts as three."""
    add = Measurement.add
    monkeypatch.setattr(Measurement, "add", lambda self, visit: [add(self, visit) for _ in range(FEWEST_ROUNDS)])


@pytest.fixture
def compile_c():
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")

    def build(source, out, *flags):
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", out, *flags], check=True)
        return out

    return build


@pytest.fixture
def blas(project, compile_c):
    """Builds tests/blas.c with some macros, and defines it as a library."""

    def build(name, *macros):
        flags = [f"-D{macro}" for macro in macros]
        path = compile_c(Path(__file__).with_name("blas.c"), project.folder / f"lib{name}.so", *flags)
        project.define(name, adapter="cblas", path=path.name)
        return path

    return build


@pytest.fixture
def gpus(project, compile_c, monkeypatch):
    """Builds tests/gpus.c under the names of some drivers' libraries, and gives it these cards."""

    def install(cards, *libraries):
        (folder := project.folder / "drivers").mkdir()
        for name in libraries:
            compile_c(Path(__file__).with_name("gpus.c"), folder / name)
        monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
        monkeypatch.setenv("CARDS", str(project.write("cards", cards)))

    return install
