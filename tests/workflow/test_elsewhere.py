"""A study outside the clone: laid out by `init`, with environments of its own, or inside another workflow."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
import yaml

from gridmark import __version__
from gridmark.base.errors import InputError
from gridmark.config.schemas import schemas
from project import ROOT, cubes

HOST = """
from gridmark.home import SNAKEFILE

configfile: "config/config.yaml"

module gridmark:
    snakefile: SNAKEFILE
    config: config["benchmarks"]

use rule * from gridmark as gridmark_*

rule count:
    default_target: True
    input: "results/study/summary.csv"
    output: "lines"
    shell: "wc -l < {input} > {output}"
"""


def test_init_gives_a_study_that_can_be_planned_and_overwrites_nothing(project):
    project.gridmark("init", "new")
    assert "suite study: 6 cases new" in project.gridmark("plan", "--directory", "new")
    suite = project.write("new/config/suites/study.yaml", "mine")
    assert "exists" in project.gridmark("init", "new", status=2) and suite.read_text() == "mine"


def test_the_schemas_are_current_and_know_the_shipped_files():
    assert schemas() == {path.name: path.read_text() for path in (ROOT / "config/schemas").iterdir()}
    config, suite = (jsonschema.Draft202012Validator(json.loads(text)) for text in schemas().values())
    config.validate(
        yaml.safe_load((ROOT / "config/config.yaml").read_text()) | {"libraries": {"torch": {"compile": True}}}
    )
    for path in (ROOT / "config/suites").iterdir():
        suite.validate(yaml.safe_load(path.read_text()))
    for mistake in [{"dtype": "float"}, {"shapes": [{"mm": 1}]}, {"layuot": "row"}]:
        assert not suite.is_valid({"benchmarks": [{"workload": "gemm", "libraries": ["mkl"]} | mistake]})
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == __version__


def test_another_workflow_can_use_ours_as_a_module(project):
    project.suite(["numpy"], cubes(8))
    project.write("config/config.yaml", "colour: red\nbenchmarks: {suite: study.yaml, budget: 0.01}")
    project.write("Snakefile", HOST)
    done = subprocess.run([sys.executable, "-m", "snakemake", "--cores=2"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert Path("lines").read_text() == "2\n" and pd.read_csv("results/study/summary.csv")["status"][0] == "ok"


def test_two_versions_of_a_library_stand_side_by_side(project):
    project.write(
        "envs/older.yml", "name: older\ndependencies:\n- python 3.12  # as people write it\n- pip: [numpy == 2.2.6]\n"
    )
    project.define("older", adapter="numpy", environment="older")
    project.suite(["numpy", "older"], cubes(8))
    assert "unavailable" in project.gridmark("plan")
    rows = project.measure()
    assert rows["status"].tolist() == ["ok", "ok"] and rows["version"].str.startswith("2.2.6").tolist() == [False, True]


@pytest.mark.parametrize(("name", "message"), [("cdua", "the nearest is 'cuda'"), ("other", "conda-forge")])
def test_a_bad_environment_is_refused(project, name, message):
    project.write("envs/other.yaml", "channels: [other]\ndependencies: [python]")
    project.define("mine", adapter="numpy", environment=name)
    project.suite(["mine"], cubes(8))
    with pytest.raises(InputError, match=message):
        project.studies()
