"""./run, with stand-ins for the package manager and pip. .ci/run uses the real ones."""

import os
import shutil
import subprocess
import sys

import pytest

from project import ROOT, wait_until

# Both log their calls. The manager refuses blis, and makes an environment whose pip refuses mkl.
MANAGER = """#!/bin/sh
echo "conda $*" >> "$LOG"
case "$*" in *blis*) exit 1;; esac
mkdir -p "$5/bin" "$5/conda-meta" && cp "$(dirname "$0")/python-stand-in" "$5/bin/python"
echo "#!$5/bin/python" > "$5/bin/pip"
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

    def start(*command, how=subprocess.run, clone=clone):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return how([clone / "run", *command], env=os.environ | variables, **streams)

    return start


def test_a_library_with_no_build_does_not_fail_the_set_up(project, run):
    done = run("pwd")
    assert (done.returncode, done.stdout) == (0, f"{project.folder}\n")
    left_out = [line.split()[1].partition("=")[0] for line in done.stderr.splitlines() if "unavailable" in line]
    assert left_out == ["blis", "mkl"]
    calls = (project.folder / "log").read_text().splitlines()
    last_words = {call.split()[-1].partition("=")[0] for call in calls}
    assert {"onednn", "numpy", "openvino"} <= last_words and "--editable" in calls[-1]
    assert all("--override-channels --channel conda-forge" in call for call in calls if call.startswith("conda"))


def test_only_a_changed_recipe_updates_it_in_place_and_never_under_a_running_command(project, run):
    recipe = project.folder / "a clone/envs/default.yaml"
    recipe.write_text("dependencies: [python=3.14, {pip: [numpy]}]")
    run("true")
    plugin = project.write("a clone/.environment/plugin", "")
    project.write("a clone/pyproject.toml", "# edited")
    again = run("sh", "-c", "exit 5")
    assert (again.returncode, again.stderr) == (5, "")

    script = 'touch started; until [ -e go ]; do sleep 0.02; done; "$0" true; ! grep six log'
    with run("sh", "-c", script, project.folder / "a clone/run", how=subprocess.Popen) as measuring:
        wait_until((project.folder / "started").exists)
        recipe.write_text("dependencies: [python=3.14, {pip: [numpy, 'six == 1.17.0']}]")
        with run("true", how=subprocess.Popen) as updating:
            first_line = updating.stderr.readline()
            project.write("go", "")
            assert "waiting to update the environment" in first_line and "updating" in updating.stderr.read()
    assert (measuring.returncode, updating.returncode) == (0, 0)
    assert "numpy six == 1.17.0" in (project.folder / "log").read_text() and plugin.exists()


def test_a_moved_clone_gets_a_new_environment_with_what_the_user_had_added(project, run):
    project.write("a clone/envs/default.yaml", "dependencies: [python=3.14, {pip: [numpy]}]")
    run("true")
    packages = "a clone/.environment/lib/python3.14/site-packages"
    for name in ["plugin", "private"]:
        project.write(f"{packages}/{name}-2.8.dist-info/METADATA", f"Name: {name}\nVersion: 2.8\n")
    project.write(f"{packages}/private-2.8.dist-info/direct_url.json", "{}")
    moved = (project.folder / "a clone").rename(project.folder / "moved")
    done = run("true", clone=moved)
    calls = (project.folder / "log").read_text()
    assert done.returncode == 0 and "plugin==2.8" in calls and "private" not in calls and "private was" in done.stderr
    assert not (moved / ".environment.old").exists()
