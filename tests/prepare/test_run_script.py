"""./run, with stand-ins for the package manager and pip. .ci/run uses the real ones."""

import os
import shutil
import subprocess
import sys

import pytest

from project import ROOT

# Both log their calls. The manager refuses blis, and makes an environment whose pip refuses mkl.
MANAGER = """#!/bin/sh
echo "conda $*" >> "$LOG"
case "$*" in *blis*) exit 1;; esac
mkdir -p "$5/bin" && cp "$(dirname "$0")/python-stand-in" "$5/bin/python"
"""
PYTHON = f"""#!/bin/sh
test "$2" = pip || exec '{sys.executable}' "$@"
echo "$*" >> "$LOG"
case "$*" in *mkl==*) exit 1;; esac
"""


@pytest.fixture
def run(project):
    clone = project.folder / "a clone"
    shutil.copytree(ROOT / "envs", clone / "envs")
    shutil.copytree(ROOT / "workflow/scripts/gridmark/prepare", clone / "workflow/scripts/gridmark/prepare")
    for name in ["run", ".python-version"]:
        shutil.copy(ROOT / name, clone)
    project.write("bin/micromamba", MANAGER).chmod(0o755)
    project.write("bin/python-stand-in", PYTHON).chmod(0o755)
    variables = {"PATH": f"{project.folder}/bin:{os.environ['PATH']}", "LOG": str(project.write("log", ""))}
    return lambda *command: subprocess.run(
        [clone / "run", *command], env=os.environ | variables, capture_output=True, text=True
    )


def test_a_library_with_no_build_does_not_fail_the_set_up(project, run):
    done = run("pwd")
    assert (done.returncode, done.stdout) == (0, f"{project.folder}\n")
    left_out = [line.split()[1].partition("=")[0] for line in done.stderr.splitlines() if "unavailable" in line]
    assert left_out == ["blis", "mkl"]
    calls = (project.folder / "log").read_text().splitlines()
    last_words = {call.split()[-1].partition("=")[0] for call in calls}
    assert {"onednn", "numpy", "openvino"} <= last_words and "--editable" in calls[-1]
    assert all("--override-channels --channel conda-forge" in call for call in calls if call.startswith("conda"))


def test_it_builds_again_only_when_the_recipe_changes_and_reads_that_as_yaml(project, run):
    recipe = project.folder / "a clone/envs/default.yaml"
    recipe.write_text("dependencies: [python=3.14, {pip: [numpy]}]")
    run("true")
    again = run("sh", "-c", "exit 5")
    assert (again.returncode, again.stderr) == (5, "")
    recipe.write_text("dependencies: [python=3.14, {pip: [numpy, 'six == 1.17.0']}]")
    assert "building" in run("true").stderr and "numpy six == 1.17.0" in (project.folder / "log").read_text()
