"""./run, with a stand-in for the package manager. .ci/run uses the real one."""

import os
import shutil
import subprocess

import pytest

from project import ROOT

# Logs its calls, refuses mkl, and makes an environment whose Python does nothing.
MANAGER = """#!/bin/sh
echo "$@" >> "$LOG"
case "$*" in *mkl*) exit 1;; esac
mkdir -p "$5/bin" && printf '#!/bin/sh\\n' > "$5/bin/python" && chmod +x "$5/bin/python"
"""


@pytest.fixture
def run(project):
    clone = project.folder / "a clone"
    shutil.copytree(ROOT / "envs", clone / "envs")
    for name in ["run", "pyproject.toml"]:
        shutil.copy(ROOT / name, clone)
    project.write("bin/micromamba", MANAGER).chmod(0o755)
    variables = os.environ | {
        "PATH": f"{project.folder}/bin:{os.environ['PATH']}",
        "LOG": str(project.write("log", "")),
    }
    return lambda *command: subprocess.run([clone / "run", *command], env=variables, capture_output=True, text=True)


def test_a_library_with_no_build_does_not_fail_the_set_up(project, run):
    done = run("pwd")
    assert (done.returncode, done.stdout) == (0, f"{project.folder}\n")
    assert "mkl=" in done.stderr and "unavailable" in done.stderr
    calls = (project.folder / "log").read_text().splitlines()
    assert any(call.startswith("install") and "blis=" in call for call in calls)
    assert all("--override-channels --channel conda-forge" in call for call in calls)


def test_it_builds_again_only_when_the_recipe_changes(project, run):
    run("true")
    again = run("sh", "-c", "exit 5")
    assert (again.returncode, again.stderr) == (5, "")
    with (project.folder / "a clone/envs/default.yaml").open("a") as recipe:
        recipe.write("      - six==1.17.0\n")
    assert "building" in run("true").stderr
