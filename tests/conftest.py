import os
import shutil
import subprocess
from pathlib import Path

import pytest

from project import Project


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps gridmark's and PoCL's caches out of the user's."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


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
